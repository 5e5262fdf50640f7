package state

// The answers in Fate.WillDelete and Effect.Effective. They are untyped, as those fields were released as strings.
const (
	Yes     = "yes"
	No      = "no"
	Unknown = "unknown"
)

// The verdicts in Health.Verdict, beside Unknown.
const (
	Blocking  = "blocking"
	Absent    = "absent"
	Bypassed  = "bypassed"
	Enforcing = "enforcing"
	Auditing  = "auditing"
)
