package release

// How the releases verify images with the CEL kinds.
const (
	ImagePolicyIgnoresDigests Behaviour = 270 + iota
	PinningHangsOnRepeats
)

func init() {
	table[ImagePolicyIgnoresDigests] = row{in: between("1.14.0", "1.18.2"),
		does: "neither pins nor requires digests for an ImageValidatingPolicy, and takes its outcome from an annotation"}
	table[PinningHangsOnRepeats] = row{in: from("1.19.0"),
		does: "often hangs while it pins the digests of a workload that has one image twice and another beside it"}
}
