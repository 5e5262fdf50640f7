package api

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"k8s.io/apimachinery/pkg/api/validate/content"

	"github.com/kytop/kytop/kube/plan"
)

// Get reads one object, in the form that accept names or else whole.
func (c *Client) Get(ctx context.Context, object plan.Ref, accept string) (json.RawMessage, error) {
	reply, err := c.Do(ctx, Request{Path: object.Path(), Accept: accept})
	return reply.Body, err
}

// Gone reports whether an error says that the object does not exist.
func Gone(err error) bool { return Code(err) == http.StatusNotFound }

// Count asks for one item and reads how many remain. It gives -1 when the server will not say.
func (c *Client) Count(ctx context.Context, collection plan.Ref) (int, error) {
	page, err := c.Page(ctx, Selection{Collection: collection, MetadataOnly: true}, 1, "", nil)
	return page.Total(), err
}

// ListAll reads a collection once, as records.
func ListAll[T any](ctx context.Context, client *Client, collection plan.Ref, reduce func(plan.Ref, []byte) (*T, error)) ([]*T, error) {
	raws, err := client.List(ctx, Selection{Collection: collection})
	var records []*T
	for _, raw := range raws {
		record, err := reduce(collection, raw)
		if err != nil {
			return nil, err
		}
		if record != nil {
			records = append(records, record)
		}
	}
	return records, err
}

// DecodeMeta keeps only the metadata of an object.
func DecodeMeta(kind plan.Ref, raw []byte) (*plan.Meta, error) {
	var wire metav1.PartialObjectMetadata
	err := json.Unmarshal(raw, &wire)
	return new(plan.MetaOf(kind, &wire.ObjectMeta)), err
}

// IsAddress reports whether a namespace and a name that a policy has worked out are each one step of a path, and so lead to nothing else.
func IsAddress(object plan.Ref) bool {
	return len(content.IsPathSegmentName(object.Namespace))+len(content.IsPathSegmentName(object.Name)) == 0
}

// Typed returns a copy of a list's item with its apiVersion and kind, which the lists of built-in types leave out.
func Typed(collection plan.Ref, item []byte) []byte {
	const lead = `{"metadata"`
	if !bytes.HasPrefix(item, []byte(lead)) {
		return bytes.Clone(item)
	}
	return fmt.Appendf(nil, `{"apiVersion":%q,"kind":%q,%s`, collection.APIVersion, collection.Kind, item[1:])
}
