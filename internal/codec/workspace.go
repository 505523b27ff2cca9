package codec

import (
	"bytes"
	"sync"
)

// workspace is what a walk without a Codec needs. msgpack holds a reader and a writer through interfaces, which
// keeps them off the stack, so they are recycled.
type workspace struct {
	r *reader
	w *writer
	sorter
	d     decoder
	e     encoder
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

func (ws *workspace) decoderOf(s *Schema) *decoder {
	ws.d.reader, ws.d.schema = ws.r, s
	ws.r.memory = treeAllowance(ws.r.left())
	return &ws.d
}

func (ws *workspace) encoderOf(s *Schema) *encoder {
	ws.e.writer, ws.e.schema = ws.w, s
	return &ws.e
}

// takeWritten returns what the writer holds: a copy, unless that is too large to be recycled anyway.
func (ws *workspace) takeWritten() []byte {
	if cap(ws.w.buf) > largestKept {
		return ws.w.buf
	}
	return bytes.Clone(ws.w.buf)
}

const largestKept = 1 << 20

func (ws *workspace) release() {
	const mostFields = 256
	if cap(ws.w.buf) > largestKept || cap(ws.d.seen) > mostFields || cap(ws.e.given) > mostFields {
		return
	}
	ws.r.reset(nil)
	clear(ws.e.given[:cap(ws.e.given)])
	ws.d = decoder{seen: ws.d.seen[:0]}
	ws.e = encoder{given: ws.e.given[:0], sorter: sorter{spans: ws.e.spans[:0]}}
	workspaces.Put(ws)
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
