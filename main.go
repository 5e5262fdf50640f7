// Command kytop is a terminal dashboard for people who operate Kyverno.
package main

import (
	"os"

	"github.com/kytop/kytop/cmd"
)

func main() {
	os.Exit(cmd.Main(os.Args, os.Stdin, os.Stdout, os.Stderr))
}
