package api

import (
	"bytes"
	"context"
	"fmt"
	"net/url"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/kytop/kytop/kube/plan"
)

// Selection is a collection and how to read it.
type Selection struct {
	Collection     plan.Ref
	Labels, Fields string
	MetadataOnly   bool
}

// Query holds the selectors.
func (s Selection) Query() url.Values {
	query := url.Values{}
	for key, value := range map[string]string{"labelSelector": s.Labels, "fieldSelector": s.Fields} {
		if value != "" {
			query.Set(key, value)
		}
	}
	return query
}

// Page is one part of a list. Its items point into the buffer that it was read into.
type Page struct {
	Items           [][]byte
	ResourceVersion string `json:"resourceVersion"`
	Continue        string `json:"continue"`
	Remaining       int    `json:"remainingItemCount"`
}

// Total is the length of the list that starts with this page, or -1 when the server will not say.
func (p Page) Total() int {
	if p.Continue != "" && p.Remaining == 0 {
		return -1
	}
	return len(p.Items) + p.Remaining
}

// PageSize is what kubectl asks for at a time.
const PageSize = 500

// Page reads up to limit items, from the start or from a continue token.
func (c *Client) Page(ctx context.Context, selection Selection, limit int, token string, buffer *bytes.Buffer) (Page, error) {
	request := Request{Path: selection.Collection.Path(), Query: selection.Query(), Buffer: buffer}
	request.Query.Set("limit", strconv.Itoa(limit))
	if token != "" {
		request.Query.Set("continue", token)
	}
	if selection.MetadataOnly {
		request.Accept = MetadataList
	}
	reply, err := c.Do(ctx, request)
	if err != nil {
		return Page{}, err
	}
	page, err := splitPage(reply.Body)
	if err != nil {
		// The decoder's message would quote the body, which may be a Secret.
		return Page{}, fmt.Errorf("the list of %s is not valid JSON", selection.Collection.GroupResource())
	}
	return page, nil
}

// List reads a whole collection, once.
func (c *Client) List(ctx context.Context, selection Selection) ([][]byte, error) {
	var items [][]byte
	if err := c.Each(ctx, selection, func(raw []byte) { items = append(items, raw) }); err != nil {
		return nil, err
	}
	return items, nil
}

// Each visits a whole collection, holding one page at a time.
func (c *Client) Each(ctx context.Context, selection Selection, visit func(raw []byte)) error {
	for token := ""; ; {
		page, err := c.Page(ctx, selection, PageSize, token, nil)
		for _, item := range page.Items {
			visit(item)
		}
		token = page.Continue
		if err != nil || token == "" {
			return err
		}
	}
}

// Lenient makes a decoder skip the checks that cost time and that the API server has made already.
var Lenient = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// splitPage finds each item without decoding or copying it, so one malformed object cannot spoil the page.
func splitPage(body []byte) (Page, error) {
	var page Page
	decoder := jsontext.NewDecoder(bytes.NewBuffer(body), Lenient)
	_, err := decoder.ReadToken()
	for err == nil && decoder.PeekKind() == '"' {
		var name jsontext.Token
		if name, err = decoder.ReadToken(); err != nil {
			break
		}
		switch field := name.String(); {
		case field == "metadata":
			err = json.UnmarshalDecode(decoder, &page)
		case field == "items" && decoder.PeekKind() == '[':
			page.Items, err = splitItems(decoder, body)
		default:
			err = decoder.SkipValue()
		}
	}
	if err == nil {
		_, err = decoder.ReadToken()
	}
	return page, err
}

func splitItems(decoder *jsontext.Decoder, body []byte) ([][]byte, error) {
	var items [][]byte
	_, err := decoder.ReadToken()
	for err == nil && decoder.PeekKind() != ']' {
		var item jsontext.Value
		if item, err = decoder.ReadValue(); err == nil {
			end := int(decoder.InputOffset())
			items = append(items, body[end-len(item):end])
		}
	}
	if err == nil {
		_, err = decoder.ReadToken()
	}
	return items, err
}
