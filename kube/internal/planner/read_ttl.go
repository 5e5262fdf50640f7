package planner

import (
	"context"
	"fmt"

	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/ttl"
)

// ReadTTL reads an object's metadata afresh, whether or not it has a TTL.
func (pl *Planner) ReadTTL(ctx context.Context, object plan.Ref) (*ttl.Object, error) {
	raw, err := pl.Env.Client.Get(ctx, object, api.MetadataOnly)
	if api.Gone(err) {
		return nil, fmt.Errorf("%s was not found", object)
	}
	if err != nil {
		return nil, err
	}
	return ttl.Decode(object, raw)
}
