package release

// These bear on the conversion of mutate rules.
const (
	MutationsSkipBackground Behaviour = 150 + iota
	MutationsLackTargetConditions
	MutationsForgetVariables
	MutationsLackFlatten
	MutationsLackUser
)

func init() {
	table[MutationsSkipBackground] = row{in: between("1.15", "1.18"),
		does: "applies no MutatingPolicy to what its background controller writes"}
	table[MutationsLackTargetConditions] = row{in: before("1.19"), does: "has no targetMatchConditions"}
	table[MutationsForgetVariables] = row{in: before("1.18"), does: "gives a later mutation no way to read the object as it was sent"}
	table[MutationsLackUser] = row{in: upTo("1.17.1"), does: "does not tell a MutatingPolicy who sent the request"}
	table[MutationsLackFlatten] = row{in: before("1.16"), does: "has no flatten or reverse in a MutatingPolicy"}
}
