package codec

// Canonical appends to dst a form of the encoded value data in which equal values have equal bytes:
// maps are sorted, and every header and integer is as short as can be. With an error it returns dst as it was.
// dst does not escape, so it may be on the caller's stack.
func Canonical(dst, data []byte) ([]byte, error) {
	ws := borrowWorkspace(data)
	defer ws.release()
	if err := ws.r.finish(ws.canonical()); err != nil {
		return dst, err
	}
	return append(dst, ws.w.buf...), nil
}

func (ws *workspace) canonical() error {
	r, w := ws.r, ws.w
	switch r.peek() {
	case classList:
		return ws.canonicalList()
	case classMap:
		return ws.canonicalMap()
	case classInt, classUint, classFloat:
		n, err := r.number()
		w.number(n)
		return err
	case classString:
		b, err := r.raw("")
		w.text(b)
		return err
	case classBytes:
		b, err := r.raw("")
		w.bytes(b)
		return err
	case classExt:
		id, body, err := r.ext()
		_ = w.enc.EncodeExtHeader(id, len(body))
		w.buf = append(w.buf, body...)
		return err
	default:
		start := r.pos
		err := r.skip()
		w.buf = append(w.buf, r.data[start:r.pos]...)
		return err
	}
}

func (ws *workspace) canonicalList() error {
	n, err := ws.r.openList()
	if err == nil {
		err = ws.w.openList(n)
	}
	for ; n > 0 && err == nil; n-- {
		err = ws.canonical()
	}
	ws.r.close()
	ws.w.close()
	return err
}

func (ws *workspace) canonicalMap() error {
	n, err := ws.r.openMap()
	if err == nil {
		err = ws.w.openMap(n)
	}
	first := len(ws.spans)
	for ; n > 0 && err == nil; n-- {
		at := span{start: len(ws.w.buf)}
		if err = ws.canonical(); err == nil {
			at.keyEnd = len(ws.w.buf)
			err = ws.canonical()
		}
		at.end = len(ws.w.buf)
		ws.spans = append(ws.spans, at)
	}
	if err != nil {
		return err
	}
	ws.sort(ws.w.buf, first)
	ws.r.close()
	ws.w.close()
	return nil
}
