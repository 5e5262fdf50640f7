package tui

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"
	"unicode"
	"weak"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
	"k8s.io/client-go/rest"

	"github.com/kytop/kytop/demo"
	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/theme"
)

var update = flag.Bool("update", false, "rewrite the golden frames")

func TestGoldenFrames(t *testing.T) {
	for name, each := range map[string]struct {
		scenario, keys string
		width, height  int
	}{
		"overview": {"sandbox", "", 80, 24}, "overview-wide": {"sandbox", "", 200, 50}, "health": {"sandbox", "2", 120, 24},
		"webhooks": {"sandbox", "3", 80, 24}, "exclusions": {"sandbox", "4", 80, 24}, "policies": {"sandbox", "5", 80, 24},
		"violations": {"sandbox", "6", 120, 36}, "cleanup": {"sandbox", "7", 120, 24}, "switch": {"sandbox", "5 / owner enter m", 80, 24},
		"delete": {"sandbox", "7 D", 80, 24}, "lockout": {"lockout", "", 80, 24}, "doctor": {"upgrade", "8", 120, 24},
		"traffic": {"slow", "9", 120, 24}, "fleet": {"sandbox", ":fleet enter", 120, 24}, "cutover": {"migration", "5 / require-owner enter C", 100, 30},
	} {
		t.Run(name, func(t *testing.T) {
			drive(t, demoOptions(each.scenario), func(t *testing.T, d *driver) {
				d.deliver(tea.WindowSizeMsg{Width: each.width, Height: each.height})
				d.keys(each.keys)
				d.pass(3 * time.Second)
				path := filepath.Join("testdata", name+".txt")
				if *update {
					if err := os.WriteFile(path, []byte(d.screen()+"\n"), 0o644); err != nil {
						t.Fatal(err)
					}
				}
				if want, err := os.ReadFile(path); err != nil || string(want) != d.screen()+"\n" {
					t.Errorf("the frame differs from %s (%v); if that is meant, run make generate\n%s", path, err, d.screen())
				}
			})
		})
	}
}

func TestAnySizeAndAnyKeysGiveAFrameThatFits(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	keys := strings.Fields("1 2 3 4 5 6 7 8 9 6 7 / : = C S z " +
		"? a b c D e g G i j k l m n N O p P r s t T u v w w x y y R X 日本 ns:data 2h :history :denials :exceptions :up :ctx :fleet " +
		"enter enter enter esc esc esc tab space up down left right pgdown backspace ctrl+d ctrl+s")
	drive(t, demoOptions("sandbox"), func(t *testing.T, d *driver) {
		visited := map[string]bool{}
		defer func() {
			if !visited["traffic"] || !visited["fleet"] {
				t.Errorf("the keys reached only %v", visited)
			}
		}()
		for step := range 700 {
			// A command opens only by luck among random keys.
			if step%175 == 174 {
				d.keys("esc esc :fleet enter")
			}
			visited[d.page.pane.Name] = true
			switch choice := random.IntN(20); {
			case step < 144:
				d.deliver(tea.WindowSizeMsg{Width: 1 + step%12*4, Height: 1 + step/12})
			case choice == 0:
				d.deliver(tea.WindowSizeMsg{Width: 30 + random.IntN(150), Height: 8 + random.IntN(30)})
			case choice == 1:
				d.deliver(tea.MouseClickMsg{X: random.IntN(d.width), Y: random.IntN(d.height), Button: tea.MouseLeft})
			case choice == 2:
				d.deliver(tea.MouseWheelMsg{Button: tea.MouseWheelDown})
			case choice == 3:
				d.pass(200 * time.Millisecond)
			}
			d.keys(keys[random.IntN(len(keys))])
			lines := strings.Split(d.screen(), "\n")
			for _, line := range lines {
				if len(lines) > d.height || ansi.StringWidth(line) != d.width {
					t.Fatalf("step %d: the frame does not fit %dx%d:\n%s", step, d.width, d.height, d.screen())
				}
			}
		}
	})
}

func TestSelectionFollowsItsRowWhileOthersComeAndGo(t *testing.T) {
	drive(t, demoOptions("sandbox"), func(t *testing.T, d *driver) {
		d.keys("7 G up up up up")
		selected := d.page.target(0).Object
		d.pass(50 * time.Second)
		d.expect(t, "experiment-2")
		if now := d.page.target(0).Object; now != selected || selected.Name == "" {
			t.Errorf("the selection moved from %s to %s", selected, now)
		}
	})
}

func TestMouseSelectsAndScrolls(t *testing.T) {
	drive(t, demoOptions("sandbox"), func(t *testing.T, d *driver) {
		click := func(text string) {
			for y, line := range strings.Split(d.screen(), "\n") {
				if before, _, found := strings.Cut(line, text); found {
					d.deliver(tea.MouseClickMsg{X: ansi.StringWidth(before), Y: y, Button: tea.MouseLeft})
					return
				}
			}
		}
		click("Policies")
		click("memory-limits")
		d.expect(t, "› memory-limits")
		d.deliver(tea.MouseWheelMsg{Button: tea.MouseWheelDown})
		d.expect(t, "› pull-secret")
	})
}

func TestWhatMattersIsAnnouncedOnce(t *testing.T) {
	options := demoOptions("sandbox")
	options.Bell = true
	drive(t, options, func(t *testing.T, d *driver) {
		d.expect(t, "● Pod sandbox-green/smoke-test expires in")
		if d.pass(3 * time.Second); d.bells != 1 {
			t.Errorf("the bell rang %d times for one TTL", d.bells)
		}
		d.pass(21 * time.Second)
		d.expect(t, "● pinned-images denied Pod data/adhoc-24")
		d.keys("O")
		d.pass(time.Second)
		d.keys("y")
		d.pass(time.Second)
		d.keys("enter")
		d.expect(t, "● verdict: enforcing → bypassed")
	})
}

func TestASCIIAndColourlessModes(t *testing.T) {
	options := demoOptions("sandbox")
	options.Theme = theme.Options{Name: "none", ASCII: true}
	drive(t, options, func(t *testing.T, d *driver) {
		for _, keys := range []string{"", "2", "6 b", "7 space", "e", "enter"} {
			d.keys(keys)
			frame := d.View().Content
			if strings.ContainsFunc(frame, func(r rune) bool { return r > unicode.MaxASCII }) || strings.Contains(frame, "38;") ||
				strings.Contains(d.screen(), "??") {
				t.Errorf("after %q the frame has colour or is not ASCII:\n%s", keys, frame)
			}
		}
	})
}

func TestKeysAreRemappedAndClashesRefused(t *testing.T) {
	options := demoOptions("sandbox")
	options.Keys = map[string][]string{"extend": {"E"}, "delete": {"Ctrl+X"}}
	drive(t, options, func(t *testing.T, d *driver) {
		d.keys("7 e")
		if d.top() != nil {
			t.Error("the old key still works")
		}
		d.keys("E")
		d.expect(t, "Extend CronJob")
	})
	for keys, want := range map[[2]string]string{
		{"extend", "m"}:       `keys.extend: "m" clashes with the key of mode`,
		{"yaml", "ctrl+c"}:    "keys.yaml: \"ctrl+c\" clashes",
		{"fly", "f"}:          "no such action",
		{"mode", "control-m"}: "is not a key",
	} {
		if _, err := remap(map[string][]string{keys[0]: {keys[1]}}); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%v gives %v, want %q", keys, err, want)
		}
	}
}

type panicking struct {
	http.RoundTripper
	on string
}

func (p panicking) RoundTrip(request *http.Request) (*http.Response, error) {
	if strings.Contains(request.URL.String(), p.on) {
		panic("boom")
	}
	return p.RoundTripper.RoundTrip(request)
}

func TestAPanicInAnyGoroutineRestoresTheTerminal(t *testing.T) {
	for _, on := range []string{"/version", "policyreports?limit", "watch=true", "subjectaccessreviews"} {
		var output bytes.Buffer
		input, keyboard := io.Pipe()
		options := demoOptions("")
		options.In, options.Out = input, &output
		options.Connect = func(ctx context.Context, _ string) (*kube.Session, error) {
			cluster, _ := demo.New("sandbox")
			return kube.Connect(ctx, kube.Options{Config: &rest.Config{Host: "https://demo.invalid", Transport: panicking{cluster, on}}})
		}
		err := Run(t.Context(), options)
		_ = keyboard.Close()
		text := output.String()
		if !strings.Contains(fmt.Sprint(err), "internal error: boom") ||
			strings.LastIndex(text, ansi.SetModeAltScreenSaveCursor) > strings.LastIndex(text, ansi.ResetModeAltScreenSaveCursor) {
			t.Errorf("a panic on %s gave %v, and the output %q", on, err, text)
		}
	}
}

func TestOldSnapshotsAreLetGo(t *testing.T) {
	drive(t, demoOptions("sandbox"), func(t *testing.T, d *driver) {
		first := weak.Make(d.snapshot)
		d.pass(10 * time.Second)
		if runtime.GC(); first.Value() != nil {
			t.Error("a snapshot from ten seconds ago is still held")
		}
	})
}
