package demo

import (
	"maps"
	"slices"
)

// members are the clusters of the demo's fleet, which have drifted apart as real ones do.
var members = map[string]func(*Cluster){
	"prod-us-east": steady,
	"prod-us-west": steady,
	"prod-sa": func(c *Cluster) {
		steady(c)
		c.merge(named("ValidatingPolicy", "", "trusted-registry"), `{"spec":{"validations":[{"expression":%q,"message":%q}]}}`,
			"object.spec.containers.all(c, c.image.startsWith('mirror.example.com/'))", "Pull images from mirror.example.com.")
	},
	"prod-eu": func(c *Cluster) {
		steady(c)
		c.merge(named("ClusterPolicy", "", "memory-limits"), `{"spec":{"validationFailureAction":"Audit"}}`)
	},
	"prod-ap": func(c *Cluster) {
		steady(c)
		c.remove(named("ClusterPolicy", "", "memory-limits"))
		c.scanAll()
	},
	"staging": upgrade,
	"dev":     lockout,
	"edge":    func(c *Cluster) { c.unreachable = true },
}

func steady(c *Cluster) { c.frozen = true }

// Fleet lists the scenarios that together make a fleet.
func Fleet() []string { return slices.Sorted(maps.Keys(members)) }

func (c *Cluster) scanAll() {
	for _, p := range c.parts {
		c.scan(p)
	}
}
