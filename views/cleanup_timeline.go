package views

import (
	"fmt"
	"time"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/words"
	"github.com/kytop/kytop/theme"
)

// timeline says what disappears in the next hour and in the next day, by TTLs and policies together.
func timeline(in Input) (lines []Line) {
	if in.Loading(kube.TTLs | kube.Cleaners) {
		return nil
	}
	names := map[time.Duration]string{time.Hour: "Next hour", 24 * time.Hour: "Next day"}
	for _, outlook := range in.Timeline(in.Namespace, in.Now) {
		sure := outlook.ByTTL + outlook.ByPolicy
		line := Text(theme.Muted, fmt.Sprintf("%-11s", names[outlook.Within]+":"))
		switch complete := in.Problems(kube.TTLs|kube.Cleaners, in.Namespace) == nil && outlook.Uncounted == 0; {
		case !complete && sure == 0:
			line = line.Then(theme.Warn, "what Kyverno deletes is not known")
		case !complete:
			line = line.Then(theme.Strong, "Kyverno deletes at least "+words.Count(sure, "object"))
		case sure == 0 && outlook.Perhaps == 0:
			line = line.Then(theme.Plain, "Kyverno deletes nothing")
		case sure == 0:
			lines = append(lines, line.Then(theme.Warn, "Kyverno may delete up to "+words.Count(outlook.Perhaps, "object")))
			continue
		default:
			line = line.Then(theme.Strong, "Kyverno deletes "+words.Count(sure, "object"))
		}
		if sure > 0 {
			line = line.Then(theme.Muted, fmt.Sprintf(" (%d by TTL, %d by policy)", outlook.ByTTL, outlook.ByPolicy))
		}
		if outlook.Perhaps > 0 {
			line = line.Then(theme.Warn, fmt.Sprintf(", perhaps %d more", outlook.Perhaps))
		}
		lines = append(lines, line)
	}
	return lines
}
