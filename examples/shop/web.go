package main

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"html/template"
	"log/slog"
	"net/http"
	"strconv"
	"time"

	"github.com/seawall/seawall/examples/shop/contract"
	"github.com/seawall/seawall/guard"
	"github.com/seawall/seawall/guard/httpguard"
	"github.com/seawall/seawall/rpc"
	"github.com/seawall/seawall/status"
)

//go:embed page.html
var pageSource string

// web is the front end.
type web struct {
	prices   *contract.Prices
	stock    *contract.Stock
	orders   *contract.Orders
	services []*service
	page     *template.Template
}

// view is what page.html shows.
type view struct {
	Notice   string
	Stale    bool
	Age      time.Duration // of the prices
	Shelves  []shelf
	Services []*service
}

type shelf struct {
	contract.Product
	contract.Level
}

func newWeb(g *guard.Guard, client *rpc.Client, services []*service) (http.Handler, error) {
	prices, err1 := rpc.Bind[contract.Prices](client)
	stock, err2 := rpc.Bind[contract.Stock](client)
	orders, err3 := rpc.Bind[contract.Orders](client)
	page, err4 := template.New("page").Funcs(template.FuncMap{"dollars": dollars}).Parse(pageSource)
	if err := errors.Join(err1, err2, err3, err4); err != nil {
		return nil, err
	}
	site := &web{prices, stock, orders, services, page}

	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, r *http.Request) { site.show(w, r, http.StatusOK, "") })
	mux.HandleFunc("POST /buy/{sku}", func(w http.ResponseWriter, r *http.Request) {
		code, notice := site.buy(r.Context(), r.PathValue("sku"), r.FormValue("quantity"))
		site.show(w, r, code, notice)
	})
	for _, s := range services {
		mux.HandleFunc("POST /toggle/"+s.Name, func(w http.ResponseWriter, r *http.Request) {
			if err := s.toggle(); err != nil {
				site.show(w, r, http.StatusInternalServerError, err.Error())
				return
			}
			http.Redirect(w, r, "/", http.StatusSeeOther)
		})
	}
	return http.NewCrossOriginProtection().Handler(httpguard.Handler(g, mux)), nil
}

func (site *web) show(w http.ResponseWriter, r *http.Request, code int, notice string) {
	ctx, info := rpc.Observe(r.Context())
	products, err := site.prices.List(ctx)
	if err != nil && notice == "" {
		code, notice = http.StatusServiceUnavailable, "The shop is closed: it has no price list."
	}
	age, kept := info.Cached()
	v := view{Notice: notice, Stale: kept && info.Degraded(), Age: age.Round(time.Second), Services: site.services}
	for _, product := range products {
		level, err := site.stock.Level(r.Context(), product.SKU)
		if err != nil { // an operator may have turned the fallback off
			http.Error(w, "The stock service is not answering.", http.StatusServiceUnavailable)
			return
		}
		v.Shelves = append(v.Shelves, shelf{product, level})
	}
	w.WriteHeader(code)
	if err := site.page.Execute(w, v); err != nil {
		slog.Warn("sending the page", "err", err)
	}
}

func (site *web) buy(ctx context.Context, sku, quantity string) (code int, notice string) {
	n, err := strconv.Atoi(quantity)
	if err != nil {
		return http.StatusBadRequest, "The quantity must be a whole number."
	}
	order, err := site.orders.Place(ctx, sku, n)
	switch {
	case err == nil && order.Paid:
		return http.StatusOK, fmt.Sprintf("Thank you. You paid %s for order %s.", dollars(order.Cents), order.ID)
	case err == nil:
		return http.StatusAccepted, fmt.Sprintf("We are checking the payment for order %s. Please do not order again.", order.ID)
	case errors.Is(err, contract.ErrOutOfStock):
		level, _ := status.Detail[contract.Level](err)
		return http.StatusConflict, fmt.Sprintf("Sorry, we have %d left.", level.Left)
	case errors.Is(err, contract.ErrDeclined):
		return http.StatusPaymentRequired, "Your card was declined."
	case errors.Is(err, contract.ErrNoProduct):
		return http.StatusNotFound, "We do not sell that."
	case errors.Is(err, contract.ErrQuantity):
		return http.StatusBadRequest, "The quantity must be at least 1."
	case errors.Is(err, contract.ErrNotPlaced) || status.NotRun(err):
		return http.StatusServiceUnavailable, "We cannot take orders just now. You have not been charged."
	default:
		return http.StatusGatewayTimeout, "We cannot tell whether your order went through. Please ask us before you order again."
	}
}

func dollars(cents int64) string { return fmt.Sprintf("$%d.%02d", cents/100, cents%100) }
