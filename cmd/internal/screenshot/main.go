//go:build unix

// Command screenshot runs kytop's demo in an emulated terminal and writes the screen as SVG.
package main

import (
	"cmp"
	"flag"
	"fmt"
	"html"
	"image/color"
	"os"
	"os/exec"
	"strings"
	"time"

	uv "github.com/charmbracelet/ultraviolet"

	"github.com/kytop/kytop/cmd/internal/testcluster"
)

const cellWidth, cellHeight, margin = 9, 18, 10

type picture struct {
	width, height int
	paper, ink    color.Color
}

func main() {
	p := picture{paper: color.RGBA{R: 0x16, G: 0x19, B: 0x21, A: 0xff}, ink: color.RGBA{R: 0xd8, G: 0xdc, B: 0xe4, A: 0xff}}
	flag.IntVar(&p.width, "width", 120, "columns")
	flag.IntVar(&p.height, "height", 32, "rows")
	light := flag.Bool("light", false, "use a light background")
	wait := flag.Duration("wait", time.Second, "how long to let the demo run first")
	keys := flag.String("keys", "", "what to type, in bursts parted by spaces")
	flag.Parse()
	if *light {
		p.paper, p.ink = color.White, color.RGBA{R: 0x1f, G: 0x23, B: 0x28, A: 0xff}
	}
	if flag.NArg() == 0 {
		fmt.Fprintln(os.Stderr, "usage: screenshot [flags] KYTOP [ARG...]")
		os.Exit(1)
	}
	command := exec.Command(flag.Arg(0), append([]string{"--demo", "--config", os.DevNull}, flag.Args()[1:]...)...)
	command.Env = []string{"TERM=xterm-256color", "COLORTERM=truecolor", "LANG=C.UTF-8", "HOME=" + os.TempDir()}
	terminal, err := testcluster.OpenOn(p.paper, command, p.width, p.height)
	if err != nil {
		fmt.Fprintln(os.Stderr, "screenshot:", err)
		os.Exit(1)
	}
	defer terminal.Close()
	time.Sleep(*wait)
	for burst := range strings.FieldsSeq(*keys) {
		_, _ = terminal.Pty.WriteString(burst)
		time.Sleep(400 * time.Millisecond)
	}
	fmt.Print(p.svg(terminal))
}

func hex(c color.Color) string {
	r, g, b, _ := c.RGBA()
	return fmt.Sprintf("#%02x%02x%02x", r>>8, g>>8, b>>8)
}

func (p picture) svg(terminal *testcluster.Terminal) string {
	var out strings.Builder
	fmt.Fprintf(&out,
		`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d" `+
			`font-family="DejaVu Sans Mono,Menlo,Consolas,monospace" font-size="14.95" xml:space="preserve">`+
			"\n"+`<rect width="100%%" height="100%%" rx="6" fill="%s"/>`+"\n", p.width*cellWidth+2*margin, p.height*cellHeight+2*margin,
		hex(p.paper))
	for y := range p.height {
		for x := 0; x < p.width; {
			first, text, cells := terminal.Cell(x, y), "", 0
			for ; x+cells < p.width; cells++ {
				next := terminal.Cell(x+cells, y)
				if !next.Style.Equal(&first.Style) {
					break
				}
				text += next.Content
			}
			p.run(&out, first.Style, text, margin+x*cellWidth, margin+y*cellHeight, cells*cellWidth)
			x += cells
		}
	}
	return out.String() + "</svg>\n"
}

// run draws cells of one style, stretched to the grid whatever font the viewer has.
func (p picture) run(out *strings.Builder, style uv.Style, text string, x, y, width int) {
	ink, paper, weight := cmp.Or(style.Fg, p.ink), style.Bg, "normal"
	if style.Attrs&uv.AttrReverse != 0 {
		ink, paper = cmp.Or(paper, p.paper), ink
	}
	if style.Attrs&uv.AttrBold != 0 {
		weight = "bold"
	}
	if paper != nil {
		fmt.Fprintf(out, `<rect x="%d" y="%d" width="%d" height="%d" fill="%s" shape-rendering="crispEdges"/>`+"\n", x, y, width,
			cellHeight, hex(paper))
	}
	if strings.TrimSpace(text) != "" {
		fmt.Fprintf(out, `<text x="%d" y="%d" textLength="%d" fill="%s" font-weight="%s">%s</text>`+"\n",
			x, y+cellHeight-4, width, hex(ink), weight, strings.ReplaceAll(html.EscapeString(text), " ", "\u00a0"))
	}
}
