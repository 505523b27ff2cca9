package main

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"github.com/seawall/seawall/examples/shop/contract"
	"github.com/seawall/seawall/guard"
	"github.com/seawall/seawall/rpc"
	"github.com/seawall/seawall/rpc/rpctest"
	"github.com/seawall/seawall/strategy"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m, goleak.IgnoreCurrent()) }

// testShop is the whole shop on an in-memory network. Under synctest its timeouts take no real time.
type testShop struct {
	t                               *testing.T
	site                            http.Handler
	till                            *payments
	prices, stock, payments, orders []*rpctest.Provider
}

func inShop(t *testing.T, test func(*testing.T, *testShop)) {
	synctest.Test(t, func(t *testing.T) {
		check := func(err error) {
			t.Helper()
			if err != nil {
				t.Fatal(err)
			}
		}
		network := rpctest.New(t)
		s := &testShop{t: t, till: &payments{}}
		s.prices = rpctest.Serve[contract.Prices](network, 1, newPrices())
		s.stock = rpctest.Serve[contract.Stock](network, 1, newStock())
		s.payments = rpctest.Serve[contract.Payments](network, 2, s.till)
		orders, err := newOrders(network.Client(rpc.ClientConfig{Name: "orders"}))
		check(err)
		s.orders = rpctest.Serve[contract.Orders](network, 1, orders)

		rules, err := strategy.ParseRules(ruleFile)
		check(err)
		g, err := guard.New(guard.Config{App: "web", Rules: rules})
		check(err)
		defer g.Close()
		s.site, err = newWeb(g, network.Client(rpc.ClientConfig{Guard: g}), nil)
		check(err)
		test(t, s)
	})
}

func (s *testShop) expect(method, url string, code int, texts ...string) {
	s.t.Helper()
	page := httptest.NewRecorder()
	s.site.ServeHTTP(page, httptest.NewRequest(method, url, nil))
	for _, text := range texts {
		if page.Code != code || !strings.Contains(page.Body.String(), text) {
			s.t.Fatalf("%s %s: want %d with %q, got %d:\n%s", method, url, code, text, page.Code, page.Body)
		}
	}
}

func (s *testShop) expectTaken(cents int64) {
	s.t.Helper()
	if got := s.till.taken.Load(); got != cents {
		s.t.Errorf("took %d cents, want %d", got, cents)
	}
}

func TestDeclaredErrorsCrossTwoServices(t *testing.T) {
	inShop(t, func(_ *testing.T, s *testShop) {
		s.expect("POST", "/buy/mug?quantity=2", 200, "You paid $24.00", ">1 left")
		s.expect("POST", "/buy/mug?quantity=2", 409, "we have 1 left")
		s.expect("POST", "/buy/kettle?quantity=3", 402, "declined", ">12 left")
		s.expect("POST", "/buy/coffee?quantity=1", 404, "We do not sell that")
		s.expect("POST", "/buy/tea?quantity=-1", 400, "at least 1")
		s.expect("POST", "/buy/tea?quantity=some", 400, "whole number")
		s.expectTaken(2400)
	})
}

func TestAPaymentFailsOverIfItDidNotRun(t *testing.T) {
	inShop(t, func(_ *testing.T, s *testShop) {
		s.payments[0].Kill()
		for range 4 {
			s.expect("POST", "/buy/tea?quantity=1", 200, "You paid")
		}
		s.payments[1].Kill()
		synctest.Wait()
		s.expect("POST", "/buy/tea?quantity=1", 503, "You have not been charged", ">196 left")
		s.expectTaken(4 * 450)
	})
}

func TestAPaymentThatMayHaveRunIsNotRepeated(t *testing.T) {
	inShop(t, func(t *testing.T, s *testShop) {
		for _, p := range s.payments {
			p.Slow(time.Minute)
		}
		s.expect("POST", "/buy/mug?quantity=1", 202, "checking the payment", ">2 left")
		if calls := s.payments[0].Calls() + s.payments[1].Calls(); calls != 1 {
			t.Errorf("Charge was sent %d times, want 1", calls)
		}
	})
}

func TestALostOrderIsNotCalledSafeToRepeat(t *testing.T) {
	inShop(t, func(_ *testing.T, s *testShop) {
		s.orders[0].Slow(time.Minute)
		s.expect("POST", "/buy/tea?quantity=1", 504, "We cannot tell")
		s.orders[0].Kill()
		synctest.Wait()
		s.expect("POST", "/buy/tea?quantity=1", 503, "You have not been charged")
	})
}

func TestLuaAnswersForTheStock(t *testing.T) {
	inShop(t, func(_ *testing.T, s *testShop) {
		s.expect("GET", "/", 200, ">3 left")
		s.stock[0].Freeze()
		s.expect("GET", "/", 200, "stock unknown", "$12.00")
		s.expect("POST", "/buy/mug?quantity=1", 503, "You have not been charged")
		s.stock[0].Heal()
		time.Sleep(10 * time.Second)
		s.expect("GET", "/", 200, ">3 left")
		s.expectTaken(0)
	})
}

func TestAStalePriceIsShownButNeverCharged(t *testing.T) {
	inShop(t, func(_ *testing.T, s *testShop) {
		s.expect("POST", "/buy/tea?quantity=1", 200, "$4.50")
		s.prices[0].Stop()
		time.Sleep(time.Minute)
		s.expect("GET", "/", 200, "from 1m0s ago", "$4.50")
		s.expect("POST", "/buy/tea?quantity=1", 503, "You have not been charged")
		time.Sleep(time.Hour)
		s.expect("GET", "/", 503, "The shop is closed")
		s.expectTaken(450)
	})
}

func TestAHotProductLeavesTheOthersOnSale(t *testing.T) {
	inShop(t, func(_ *testing.T, s *testShop) {
		for range 5 {
			s.expect("POST", "/buy/tea?quantity=1", 200, "You paid")
		}
		s.expect("POST", "/buy/tea?quantity=1", 429, "great demand")
		s.expect("POST", "/buy/mug?quantity=1", 200, "You paid")
		time.Sleep(31 * time.Second)
		s.expect("POST", "/buy/tea?quantity=1", 200, "You paid")
	})
}
