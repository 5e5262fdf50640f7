package release

// These bear on the conversion of mutate rules.
const (
	MutationsSkipBackground Behaviour = 150 + iota
	MutationsLackTargetConditions
	MutationsForgetVariables
	MutationsLackFlatten
)

func init() {
	table[MutationsSkipBackground] = row{in: between("1.15", "1.18"), does: "applies no MutatingPolicy to what its background controller writes"}
	table[MutationsLackTargetConditions] = row{in: before("1.19"), does: "has no targetMatchConditions"}
	table[MutationsForgetVariables] = row{in: before("1.18"), does: "gives a later mutation no way to read the object as it was sent"}
	table[MutationsLackFlatten] = row{in: before("1.16"), does: "has no flatten or reverse in a MutatingPolicy"}
}
