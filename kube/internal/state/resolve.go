package state

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/kytop/kytop/kube/exception"
	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
	"github.com/kytop/kytop/kube/ttl"
	"github.com/kytop/kytop/kube/words"
)

// ResolveKind finds a type as kubectl does.
func (s *Snapshot) ResolveKind(typed string) (plan.Ref, error) {
	resource, err := s.resolveKind(typed)
	return resource.Ref, err
}

func (s *Snapshot) resolveKind(typed string) (api.Resource, error) {
	resource, found := s.basis.Catalog.Resolve(strings.TrimSpace(typed))
	switch {
	case found:
		return resource, nil
	case s.basis.CatalogErr != nil:
		return resource, fmt.Errorf("discovery failed: %w", s.basis.CatalogErr)
	}
	return resource, fmt.Errorf("the server has no resource type %q", typed)
}

// Resolve finds KIND/NAME as kubectl does.
func (s *Snapshot) Resolve(typed, namespace string) (plan.Ref, error) {
	kind, name, _ := strings.Cut(strings.TrimSpace(typed), "/")
	if kind == "" || name == "" || name == "." || name == ".." || strings.Contains(name, "/") {
		return plan.Ref{}, fmt.Errorf("%q is not KIND/NAME, such as pod/debug; give a namespace with -n", typed)
	}
	resource, err := s.resolveKind(kind)
	return resource.In(namespace, name), err
}

// FindPolicy takes NAME or KIND/NAME, for a cluster-wide policy or one in the namespace.
func (s *Snapshot) FindPolicy(typed, namespace string) (*policy.Policy, error) {
	kind, name, qualified := strings.Cut(strings.TrimSpace(typed), "/")
	var resource api.Resource
	if !qualified {
		name = kind
	} else if resource, qualified = s.basis.Catalog.Resolve(kind); !qualified {
		// Reports and the panes write a namespaced policy as NAMESPACE/NAME.
		namespace = kind
	}
	named := lists.Filter(s.Policies, func(p *policy.Policy) bool {
		return strings.EqualFold(p.Name, name) && (!qualified || p.Kind == resource.Kind)
	})
	mayBeClusterWide := qualified || name == kind
	found := lists.Filter(named, func(p *policy.Policy) bool {
		return p.Namespace == namespace || p.Namespace == "" && mayBeClusterWide
	})
	// A shadow may have its original's name, which goes on meaning the original.
	found = lists.Without(found, func(p *policy.Policy) bool { return slices.ContainsFunc(found, p.Succeeds) })
	problems := s.Problems(Policies, namespace)
	switch {
	case len(found) == 1:
		return found[0], nil
	case len(found) > 1:
		return nil, fmt.Errorf("%q could be %s: give the kind", typed, strings.Join(spellOut(found), " or "))
	case len(named) > 0:
		return nil, fmt.Errorf("no policy %q is cluster-wide or in %s; there is %s", name, namespace, words.List(spellOut(named), 3))
	case len(problems) > 0:
		return nil, errors.New("no policy " + typed + " could be read: " + problems[0].Reason)
	}
	return nil, fmt.Errorf("there is no admission policy %q: see kytop get policies", typed)
}

// Addressable fills in the resource of an object that a report names only by kind.
func Addressable(s *Snapshot, object plan.Ref) (plan.Ref, error) {
	if object.Resource != "" {
		return object, nil
	}
	resource, served := s.basis.Catalog.FindKind(object.APIVersion, object.Kind)
	if !served {
		resource, served = s.basis.Catalog.Resolve(object.Kind)
		served = served && object.APIVersion == ""
	}
	if !served || object.Name == "" {
		return object, fmt.Errorf("the cluster does not serve %s", object)
	}
	return resource.In(object.Namespace, object.Name), nil
}

// spellOut gives the arguments that name each policy beyond doubt.
func spellOut(policies []*policy.Policy) []string {
	var spelled []string
	for _, p := range policies {
		text := p.Kind + "/" + p.Name
		if p.Namespace != "" {
			text += " -n " + p.Namespace
		}
		spelled = append(spelled, text)
	}
	return spelled
}

// FindException takes NAME, NAMESPACE/NAME or KIND/NAME. Without a namespace it looks in all, as exceptions often have one of their own.
func (s *Snapshot) FindException(typed, namespace string) (*exception.Exception, error) {
	prefix, name := path.Split(strings.ToLower(strings.TrimSpace(typed)))
	prefix = strings.TrimSuffix(prefix, "/")
	resource, isKind := s.basis.Catalog.Resolve(prefix)
	isKind = isKind && prefix != "" && api.IsException(resource.Ref)
	if !isKind {
		namespace = cmp.Or(prefix, namespace)
	}
	var spelled []string
	found := lists.Filter(s.Exceptions, func(e *exception.Exception) bool {
		otherGroup := isKind && strings.Contains(prefix, ".") && e.Group() != resource.Group()
		return e.Name == name && (namespace == "" || e.Namespace == namespace) && !otherGroup
	})
	// A converted exception may have its original's name, which goes on meaning the original.
	found = lists.Without(found, func(e *exception.Exception) bool { return slices.Contains(found, OldTwin(s, e)) })
	for _, e := range found {
		spelled = append(spelled, e.GroupResource()+"/"+e.Name+" -n "+e.Namespace)
	}
	switch problems := s.Problems(Exceptions, namespace); {
	case len(found) == 1:
		return found[0], nil
	case len(found) > 1:
		return nil, fmt.Errorf("%q could be %s", typed, strings.Join(spelled, " or "))
	case len(problems) > 0:
		return nil, errors.New("no exception " + typed + " could be read: " + problems[0].Reason)
	}
	return nil, fmt.Errorf("there is no exception %q: see kytop get exceptions", words.Join("/", namespace, name))
}

// FindCleaner takes NAME, NAMESPACE/NAME or KIND/NAME among some cleanup policies. Without a namespace it looks in all.
func (s *Snapshot) FindCleaner(among []*ttl.Cleaner, typed, namespace string) (*ttl.Cleaner, error) {
	prefix, name := path.Split(strings.ToLower(strings.TrimSpace(typed)))
	prefix = strings.TrimSuffix(prefix, "/")
	resource, isKind := s.basis.Catalog.Resolve(prefix)
	isKind = isKind && api.IsCleaner(resource.Ref)
	found := lists.Filter(among, func(c *ttl.Cleaner) bool {
		if prefix != "" && !isKind {
			return c.Name == name && c.Namespace == prefix
		}
		return c.Name == name && (!isKind || c.Kind == resource.Kind) && (namespace == "" || c.Namespace == "" || c.Namespace == namespace)
	})
	var spelled []string
	for _, c := range found {
		spelled = append(spelled, words.Join(" -n ", c.Kind+"/"+c.Name, c.Namespace))
	}
	switch problems := s.Problems(Cleaners, namespace); {
	case len(found) == 1:
		return found[0], nil
	case len(found) > 1:
		return nil, fmt.Errorf("%q could be any of these: %s", typed, words.List(spelled, 5))
	case len(problems) > 0:
		return nil, errors.New("no cleanup policy " + typed + " could be read: " + problems[0].Reason)
	}
	return nil, fmt.Errorf("there is no cleanup policy %q: see kytop get cleanup", typed)
}
