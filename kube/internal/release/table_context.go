package release

// What the CEL kinds lack for the variables of an old rule.
const (
	LacksDataLibraries Behaviour = 180 + iota
	LacksJSONWriter
	MissingObjectFailsGet
	ListsLackLabels
	LacksHashes
)

func init() {
	table[LacksHashes] = row{in: before("1.18"), does: "lacks md5(), sha1() and sha256() in some CEL kinds"}
	table[ListsLackLabels] = row{in: before("1.16"), does: "cannot select by labels in resource.List"}
	table[LacksDataLibraries] = row{in: before("1.17"), does: "has no functions for JSON, YAML, certificates or random text in CEL"}
	table[LacksJSONWriter] = row{in: before("1.18"), does: "has no json.marshal() in CEL"}
	table[MissingObjectFailsGet] = row{in: before("1.18"), does: "ends resource.Get in an error where the object is missing"}
}
