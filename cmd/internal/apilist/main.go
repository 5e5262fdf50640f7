// Apilist prints a line for each thing that a Go program can rely on in the module of the current folder.
//
// It follows aliases and fields into internal packages, and names a type as its users do, so moving one changes no line.
package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"log"
	"os"
	"os/exec"
	"slices"
	"strings"
)

const module = "github.com/kytop/kytop"

func main() {
	packages, err := load()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(strings.Join(list(packages), "\n"))
}

// load reads the promised packages as the compiler has written them.
func load() ([]*types.Package, error) {
	command := exec.Command("go", "list", "-deps", "-export", "-json=ImportPath,Name,Export", "./...")
	command.Stderr = os.Stderr
	output, err := command.Output()
	if err != nil {
		return nil, err
	}
	files := map[string]string{}
	compiled := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) { return os.Open(files[path]) })
	var packages []*types.Package
	for decoder := json.NewDecoder(bytes.NewReader(output)); decoder.More(); {
		var listed struct{ ImportPath, Name, Export string }
		if err := decoder.Decode(&listed); err != nil {
			return nil, err
		}
		if files[listed.ImportPath] = listed.Export; listed.Name == "main" || !promised(listed.ImportPath) {
			continue
		}
		imported, err := compiled.Import(listed.ImportPath)
		if err != nil {
			return nil, err
		}
		packages = append(packages, imported)
	}
	return packages, nil
}

func promised(path string) bool {
	folders := strings.Split(path, "/")
	return strings.HasPrefix(path, module) && !slices.Contains(folders, "internal") && !slices.Contains(folders, "unstable")
}
