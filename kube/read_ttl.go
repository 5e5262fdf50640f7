package kube

import (
	"context"
	"fmt"

	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/ttl"
)

// ReadTTL reads an object's metadata afresh, whether or not it has a TTL.
func (s *Session) ReadTTL(ctx context.Context, object plan.Ref) (*ttl.Object, error) {
	raw, err := s.client.Get(ctx, object, api.MetadataOnly)
	if api.Gone(err) {
		return nil, fmt.Errorf("%s was not found", object)
	}
	if err != nil {
		return nil, err
	}
	return ttl.Decode(object, raw)
}
