package ask

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/kytop/kytop/kube/backup"
	"github.com/kytop/kytop/kube/internal/convert"
	"github.com/kytop/kytop/kube/internal/dryrun"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/mutation"
	"github.com/kytop/kytop/kube/internal/reach"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
)

// mutators works out what each policy would do to an object by itself. The server's answer does not say who has changed what.
type mutators struct {
	Asker
	conversions map[*policy.Policy]convert.Conversion
}

// attribute names a policy for each mutation that exactly one of those which reach the request accounts for.
func (m mutators) attribute(ctx context.Context, c *candidate, mutations []dryrun.Mutation, request reach.Request, rules []state.Applicability) {
	makers := make([][]string, len(mutations))
	for _, row := range rules {
		if len(mutations) == 0 || row.Applies == state.No || !state.MutatesRequests(row.Rule) {
			continue
		}
		alone := dryrun.Exchange{Sent: c.Sent, Live: c.Live, Result: m.mutated(ctx, row, request, c)}
		own := alone.Read(dryrun.Attempt{Object: c.Object}).Mutations
		for i, each := range mutations {
			if slices.ContainsFunc(own, each.IsLike) && !slices.Contains(makers[i], row.Policy.Key()) {
				makers[i] = append(makers[i], row.Policy.Key())
			}
		}
	}
	for i := range mutations {
		if mutations[i].Policy = state.Unknown; len(makers[i]) == 1 {
			mutations[i].Policy = makers[i][0]
		}
	}
}

// mutated is nil if kytop cannot work it out.
func (m mutators) mutated(ctx context.Context, row state.Applicability, request reach.Request, c *candidate) json.RawMessage {
	asked := mutation.Request{Ref: request.Ref, Operation: request.Operation, Object: c.Sent, User: request.User}
	if !c.anew {
		asked.OldObject = c.Live
	}
	if p := row.Policy; !p.Legacy() {
		return mutation.Estimate(plan.Value(map[string]json.RawMessage{"spec": p.Field("/spec")}), asked, reach.ByAutogen(p, row.Rule, request))
	}
	item := lists.Find(m.conversionOf(ctx, row.Policy).Items, func(item convert.Item) bool { return item.Rule == row.Rule.Name })
	for _, successor := range lists.Without(item.Objects, convert.Object.IsException) {
		if mutated := mutation.Estimate(successor.Manifest, asked, false); mutated != nil {
			asked.Object = mutated
		}
	}
	return asked.Object
}

// conversionOf is for the newest release, whose kinds kytop runs itself. It is empty if the policy cannot be read.
func (m mutators) conversionOf(ctx context.Context, p *policy.Policy) convert.Conversion {
	if _, known := m.conversions[p]; !known {
		raw, err := m.Env.Client.Get(ctx, p.Ref, "")
		if err == nil {
			raw, err = backup.Authored(raw)
		}
		if m.conversions[p] = (convert.Conversion{}); err == nil {
			m.conversions[p], _ = convert.All([]convert.Object{{Ref: p.Ref, Manifest: raw}}, convert.ClusterOf(state.CatalogOf(m.Snapshot)))
		}
	}
	return m.conversions[p]
}
