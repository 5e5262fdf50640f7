package admission

import (
	"cmp"
	"strconv"
	"strings"
)

// Senders are patterns for who sends a request.
type Senders struct{ Users, Groups, Roles, ClusterRoles []string }

// ByRole reports whether some pattern is about a role.
func (s Senders) ByRole() bool { return len(s.Roles)+len(s.ClusterRoles) > 0 }

// Exempt is who Kyverno lets through unjudged, unless Included has them too.
func (c *Config) Exempt() Senders {
	return Senders{Users: c.Users, Groups: c.Groups, Roles: c.Roles, ClusterRoles: c.ClusterRoles}
}

// readExempt sets the negated entries apart.
func readExempt(list string) (exempt, included []string) {
	for entry := range strings.SplitSeq(list, ",") {
		name, negated := strings.CutPrefix(strings.TrimSpace(entry), "!")
		name = strings.TrimSpace(name)
		switch {
		case name == "":
		case negated:
			included = append(included, name)
		default:
			exempt = append(exempt, name)
		}
	}
	return exempt, included
}

// readOptions leaves a value that does not parse at its default, as Kyverno does.
func (c *Config) readOptions(data map[string]string) {
	c.registry = data["defaultRegistry"]
	mutates, err := strconv.ParseBool(data["enableDefaultRegistryMutation"])
	c.keepsImages = err == nil && !mutates
	c.requestLimit, _ = strconv.Atoi(data["updateRequestThreshold"])
}

// Registry is what Kyverno takes as the registry of an image that names none.
func (c *Config) Registry() string {
	if c.keepsImages {
		return ""
	}
	return cmp.Or(c.registry, "docker.io")
}

// UpdateRequestThreshold is the number of UpdateRequests at which Kyverno drops new ones.
func (c *Config) UpdateRequestThreshold() int { return cmp.Or(c.requestLimit, 1000) }
