package views

// Cursor is a selection in a sheet. It follows a row's identity, not its place,
// so a change in the cluster never slides another object under a key press.
type Cursor struct {
	Row   int
	Marks map[uint64]bool
	id    uint64
	top   int
}

// Follow finds the selected row in a new sheet. While the first rows are still
// arriving, a cursor that was never moved stays at the top.
func (c *Cursor) Follow(sheet *Sheet, loading bool) {
	if c.id == 0 && loading {
		return
	}
	// Rows seldom move far, so the search goes outwards.
	for distance := 0; c.id != 0 && distance <= max(c.Row, sheet.Len); distance++ {
		for _, row := range [2]int{c.Row - distance, c.Row + distance} {
			if row >= 0 && row < sheet.Len && sheet.ID(row) == c.id {
				c.top, c.Row = max(0, min(c.top, c.top+row-c.Row)), row
				return
			}
		}
	}
	c.MoveTo(sheet, c.Row)
}

// MoveTo selects the nearest row that exists.
func (c *Cursor) MoveTo(sheet *Sheet, row int) {
	c.Row, c.id = max(0, min(row, sheet.Len-1)), 0
	if sheet.Len > 0 {
		c.id = sheet.ID(c.Row)
	}
}

// Rewind goes back to the top and keeps the marks.
func (c *Cursor) Rewind() { *c = Cursor{Marks: c.Marks} }

// Toggle marks or unmarks the selected row.
func (c *Cursor) Toggle(sheet *Sheet) {
	if c.Marks == nil {
		c.Marks = map[uint64]bool{}
	}
	if id := sheet.ID(c.Row); c.Marks[id] {
		delete(c.Marks, id)
	} else {
		c.Marks[id] = true
	}
}

// Marked lists the marked rows that are in view. A mark that the filter hides is not acted on.
func (c *Cursor) Marked(sheet *Sheet) []int {
	var rows []int
	for row := 0; row < sheet.Len && len(rows) < len(c.Marks); row++ {
		if c.Marks[sheet.ID(row)] {
			rows = append(rows, row)
		}
	}
	return rows
}

// window scrolls as little as keeps the selection in view.
func (c *Cursor) window(rows, height int) (first, end int) {
	c.top = max(0, min(max(c.top, c.Row-height+1), c.Row, rows-height))
	return c.top, min(rows, c.top+height)
}

// Seek selects the row of an object, once a sheet has it.
func (c *Cursor) Seek(uid string) { c.id = idOf(uid) }
