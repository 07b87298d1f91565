package kernel

// start points the cursor at a block of m, as far as that lies inside m.
func (c *cursor) start(m *Matrix, rows, cols span) {
	count, length, stride := min(rows.to, m.Rows)-rows.from, min(cols.to, m.Cols)-cols.from, m.RowStride
	if m.ColStride != 1 {
		count, length, stride = length, count, m.ColStride
	}
	if count <= 0 || length <= 0 {
		*c = cursor{}
		return
	}
	first := addressOf(&m.Data[rows.from*m.RowStride+cols.from*m.ColStride])
	c.rowBytes, c.stride = uintptr(length*floatBytes), uintptr(stride*floatBytes)
	c.next, c.rowEnd = first&^(lineBytes-1), first+c.rowBytes
	c.end, c.linesToWrite = c.rowEnd+uintptr(count)*c.stride, 0
}

func (c *cursor) done() bool { return c.rowEnd >= c.end }

// startToWrite points the cursor at all of x, which is likely to change.
func (c *cursor) startToWrite(x []float32, lines int) {
	row := Dense(x, 1, len(x))
	c.start(&row, span{0, 1}, span{0, len(x)})
	c.linesToWrite = lines
}

// linesToWriteFor is the linesToWrite at which a tile of that depth fetches its own size of so many tensors.
func linesToWriteFor(depth, tensors int) int {
	const most = 8 // more would hold up the tile's own loads
	return min(most, ceilDiv(tensors*tileRows*active.tileWidth()*depthPerPrefetch, max(depth, 1)*lineFloats))
}
