package codec

import "sync"

// workspace is what Canonical, Argument and Text need. msgpack holds a reader and a writer through interfaces, which
// keeps them off the stack, so they are recycled.
type workspace struct {
	r *reader
	w *writer
	sorter
	block []byte // room for the strings that Text returns
}

// workspaces holds memory only: nothing that one use leaves there can affect the next.
var workspaces = sync.Pool{New: func() any { return &workspace{r: newReader(nil), w: newWriter(nil)} }}

func borrowWorkspace(data []byte) *workspace {
	ws := workspaces.Get().(*workspace)
	ws.r.reset(data)
	ws.w.buf, ws.w.depth, ws.spans = ws.w.buf[:0], 0, ws.spans[:0]
	return ws
}

func (ws *workspace) release() {
	const largestKept = 1 << 20
	ws.r.reset(nil)
	if cap(ws.w.buf) <= largestKept {
		workspaces.Put(ws)
	}
}

// keep copies text into a string. Short ones share blocks, which are never written twice.
func (ws *workspace) keep(text []byte) string {
	const short, blockSize = 64, 512
	if len(text) > short {
		return string(text)
	}
	if len(text) > cap(ws.block)-len(ws.block) {
		ws.block = make([]byte, 0, blockSize)
	}
	ws.block = append(ws.block, text...)
	return view(ws.block[len(ws.block)-len(text):])
}
