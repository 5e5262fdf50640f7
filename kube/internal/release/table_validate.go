package release

// These bear on the conversion of podSecurity and of roles.
const (
	KnowsOlderPodSecurity Behaviour = 210 + iota
	LacksAllowedValues
	AllowedValuesNarrowOthers
	CountsRoleBindingsAnywhere
)

func init() {
	table[KnowsOlderPodSecurity] = row{in: before("1.16"), does: "has podSecurity admit a host in a probe, and restrict an image volume"}
	table[LacksAllowedValues] = row{in: before("1.16"), does: "has no allowedValues in a PolicyException"}
	table[AllowedValuesNarrowOthers] = row{in: between("1.16.0", "1.18.2"), does: "ignores a full exception beside one with allowedValues"}
	table[CountsRoleBindingsAnywhere] = row{in: before("1.18"), does: "matches clusterRoles by a RoleBinding in any namespace"}
}
