package ttl

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/kytop/kytop/kube/plan"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "500")
	os.Exit(m.Run())
}

var created = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

func labelled(value string) *Object {
	return &Object{Meta: plan.Meta{Created: created}, Labelled: true, Reading: Read(value, created)}
}

func written(step plan.Step) (value string) {
	_ = json.Unmarshal(step.Changes[0].After, &value)
	return value
}

func TestLabelsAreReadAsKyvernoReadsThem(t *testing.T) {
	for _, c := range []struct {
		value      string
		after      time.Duration
		misleading string
	}{
		{"10s", 10 * time.Second, ""}, {"10S", 10 * time.Second, ""}, {"20sec", 20 * time.Second, ""}, {"0d15s", 15 * time.Second, ""},
		{"0", 0, ""}, {"1.5h", 90 * time.Minute, ""}, {"2w", 14 * day, ""}, {"2026-03-02", 12 * time.Hour, ""},
		{"2026-03-01T130000Z", time.Hour, ""},
		{"1M", time.Minute, "not months"}, {"1y20s", 20 * time.Second, `"y" is dropped`}, {"1.5d", 5 * day, "dot"},
		{"1d12", day, `"12" is dropped`},
	} {
		got := Read(c.value, created)
		if !got.Valid || got.Deadline.Sub(created) != c.after || !strings.Contains(got.Misleading, c.misleading) ||
			(c.misleading == "") != (got.Misleading == "") {
			t.Errorf("%q is read as %+v, want %s and %q", c.value, got, c.after, c.misleading)
		}
	}
	for _, value := range []string{"30", "1month", "1mo", "1y", "never", "2024-01-01T1200Z", "", "10ay", "2024-01-01t120000z"} {
		if Read(value, created).Valid {
			t.Errorf("%q is valid, but Kyverno cannot parse it", value)
		}
	}
	if got := Read("999999d", created); !got.Deadline.Before(created) || !strings.Contains(got.Misleading, "overflow") {
		t.Errorf("999999d is read as %+v, want an overflow into the past", got)
	}
}

func TestTypedValuesInAnySpellingMeanTheSame(t *testing.T) {
	evening := When{At: time.Date(2030, 1, 31, 18, 0, 0, 0, time.UTC)}
	for want, spellings := range map[When][]string{
		{By: 36 * time.Hour}: {"36h", "36H", " 1d 12h\r\n", "1.5d", "+36 hours", "1 Day 12 Hours", "2160min"},
		{At: time.Date(2030, 1, 31, 0, 0, 0, 0, time.UTC)}: {"2030-01-31", "2030/1/31", "31 Jan 2030", "January 31, 2030"},
		evening: {
			"2030-01-31T18:00:00Z", "2030-01-31t180000z", "2030-01-31 18:00 UTC", "2030-01-31T19:00+01:00", "2030-01-31 13:00:00 -0500",
			"2030-01-31T18:00:00.000Z",
		},
	} {
		for _, text := range spellings {
			if got, err := ParseWhen(text); err != nil || got.By != want.By || !got.At.Equal(want.At) {
				t.Errorf("%q gives %+v, %v, want %+v", text, got, err, want)
			}
		}
	}
	for text, cause := range map[string]string{
		"1M":               "ambiguous",
		"2 months":         "ambiguous",
		"1y":               "ambiguous",
		"01/02/2030":       "day and month",
		"2030-01-31 18:00": "no time zone",
		"30":               "no unit",
		"-2h":              "neither",
		"":                 "neither",
		"0s":               "at least",
		"999999d":          "overflow",
		"3 fortnights":     "unknown unit",
		"2030-02-31":       "not a valid date",
		"1,5h":             "neither",
	} {
		if _, err := ParseWhen(text); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q gives %v, want an error that says %q", text, err, cause)
		}
	}
}

func TestExtendingAnOldObjectCountsFromItsDeadline(t *testing.T) {
	step, err := Extend(labelled("11d"), When{By: 2 * time.Hour}, created.Add(10*day))
	if err != nil || written(step) != "2026-03-12T140000Z" || !strings.HasPrefix(step.Summary, "24h left") {
		t.Errorf("got %+v, %v", step, err)
	}
}

func TestExtendingNeverBringsADeadlineNearer(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		object := labelled(rapid.OneOf(
			rapid.StringMatching(`(\d{1,7}(\.\d)?(ms|s|m|M|h|d|w|y)){1,2}`),
			rapid.StringMatching(`(20[0-4]\d|9999)-(01|12)-[23]1(T235959Z)?`),
		).Draw(t, "label"))
		now := created.Add(time.Duration(rapid.Int64Range(0, int64(900*day)).Draw(t, "age")))
		length := time.Duration(rapid.Int64Range(int64(time.Second), int64(longest)).Draw(t, "length"))
		when := rapid.SampledFrom([]When{{By: length}, {At: created.Add(length)}}).Draw(t, "when")
		step, err := Extend(object, when, now)
		if err != nil {
			if object.Valid && when.By != 0 && object.Deadline.Year() < 9999 {
				t.Fatalf("a valid TTL was not extended: %v", err)
			}
			return
		}
		// The written value must not depend on the creation time.
		after := Read(written(step), time.Time{})
		if !object.Valid || !after.Valid || !after.Deadline.After(object.Deadline) || !after.Deadline.After(now) {
			t.Fatalf("%q, due %s, became %+v at %s", object.Value, object.Deadline, after, now)
		}
	})
}

func TestOnlyAnExpiredObjectIsEverDeleted(t *testing.T) {
	now := created.Add(time.Hour)
	for value, want := range map[string]string{
		"59m":     "true true",
		"1h":      "false false",
		"1M":      "true false",
		"999999d": "true false",
		"1month":  "false false",
	} {
		_, alone := Delete(labelled(value), false, now)
		_, inBulk := Delete(labelled(value), true, now)
		if got := fmt.Sprint(alone == nil, inBulk == nil); got != want {
			t.Errorf("%q may be deleted alone and in bulk: %s, want %s", value, got, want)
		}
	}
}

func FuzzParseWhen(f *testing.F) {
	for _, seed := range []string{"2h", "1.5 days", "2030-01-31T18:00Z", "1M", "9999999999999999999999w"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		Read(text, created)
		when, err := ParseWhen(text)
		if err != nil {
			return
		}
		if step, err := Set(labelled("1h"), when, created); err == nil && !Read(written(step), time.Time{}).Deadline.After(created) {
			t.Fatalf("%q would delete the object at once: %s", text, written(step))
		}
	})
}

func cleanerWith(schedule string) (*Cleaner, error) {
	return DecodeCleaner(plan.Ref{},
		fmt.Appendf(nil, `{"metadata":{"creationTimestamp":%s},"spec":{"schedule":%s}}`, plan.Value(created), plan.Value(schedule)))
}

func TestSchedulesAreJudgedAsTheControllerRunsThem(t *testing.T) {
	for schedule, want := range map[string]string{
		"* * * * *":     "missed never ran, about 60 runs missed",
		"0 3 * * *":     "scheduled",
		"@midnight":     "never",
		"0 0 31 2 *":    "constant",
		"* * * * * * *": "constant",
	} {
		cleaner, err := cleanerWith(schedule)
		if err != nil {
			t.Fatal(err)
		}
		if run := cleaner.Run(created.Add(time.Hour + time.Second)); !strings.HasPrefix(run.State+" "+run.Reason, want) {
			t.Errorf("%q is %+v, want %q", schedule, run, want)
		}
	}
}
