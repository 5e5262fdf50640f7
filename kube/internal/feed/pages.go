package feed

import (
	"bytes"
	"context"

	"github.com/kytop/kytop/kube/internal/api"
)

// The first page is small, so that there is something to show at once. The server goes over the
// whole collection for each page, so the later ones are as large as memory comfortably allows.
const firstPage, largestPage, pageBytes = 100, 5000, 3 << 20

// EachPage fetches the next page while the last is visited, and never holds more than those two. Their memory is used again.
func (e *Env) EachPage(ctx context.Context, selection api.Selection, visit func(api.Page)) error {
	type fetched struct {
		api.Page
		err error
	}
	var buffers [2]bytes.Buffer
	next := make(chan fetched, 1)
	fetch := func(token string, limit int, buffer *bytes.Buffer) {
		defer e.Recover()
		page, err := e.Client.Page(ctx, selection, limit, token, buffer)
		next <- fetched{Page: page, err: err}
	}
	go fetch("", firstPage, &buffers[0])
	for turn := 1; ; turn++ {
		var page fetched
		select {
		case page = <-next:
		case <-ctx.Done():
			page.err = ctx.Err()
		}
		if page.err != nil {
			return page.err
		}
		if page.Continue != "" {
			itemBytes := buffers[(turn-1)%2].Len()/max(len(page.Items), 1) + 1
			limit := min(max(pageBytes/itemBytes, firstPage), largestPage)
			// Left to grow by doubling, a buffer would end up to twice as large, and leave as much garbage.
			buffer := &buffers[turn%2]
			if expected := min(limit, page.Remaining) * itemBytes; buffer.Cap() < expected {
				*buffer = *bytes.NewBuffer(make([]byte, 0, expected+expected/8))
			}
			go fetch(page.Continue, limit, buffer)
		}
		visit(page.Page)
		if page.Continue == "" {
			return nil
		}
	}
}
