package rewrite

import (
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/manifest"
)

// repository is a sifted tree, with what each of its overlays builds.
type repository struct {
	manifest.Tree
	// files and folders are by real path. A folder has what lies in it.
	files   map[string]*manifest.File
	folders map[string][]string
	// kustomizations are by folder.
	kustomizations map[string]*overlay
	overlays       []*overlay
	// results are in the order of the overlays. A component has an empty one.
	results []build

	built    map[string]build
	building map[*overlay]bool
	steps    int
}

// mostSteps bounds the work on overlays that include each other many times over.
const mostSteps = 500_000

func newRepository(tree manifest.Tree) (*repository, error) {
	r := &repository{
		Tree: tree, files: map[string]*manifest.File{}, folders: map[string][]string{}, kustomizations: map[string]*overlay{},
		built: map[string]build{}, building: map[*overlay]bool{},
	}
	for _, file := range tree.Files {
		r.files[file.Real] = file
		r.enter(file.Real)
	}
	for _, link := range slices.Sorted(maps.Keys(tree.Links)) {
		if r.files[tree.Links[link]] != nil {
			r.enter(link)
		}
	}
	for _, file := range tree.Files {
		for _, o := range r.overlaysIn(file) {
			if r.overlays = append(r.overlays, o); !o.delivered {
				r.kustomizations[filepath.Dir(file.Real)] = o
			}
		}
	}
	r.results = lists.Map(r.overlays, r.resultOf)
	if r.steps > mostSteps {
		return nil, fmt.Errorf("the overlays are over the limit of %d steps to build", mostSteps)
	}
	return r, nil
}

func (r *repository) enter(path string) {
	for folder := filepath.Dir(path); folder != path; path, folder = folder, filepath.Dir(folder) {
		if r.folders[folder] = append(r.folders[folder], path); len(r.folders[folder]) > 1 {
			return
		}
	}
}

func (r *repository) resultOf(o *overlay) (result build) {
	switch {
	case o.field("kind") == "Component":
		return result
	case !o.delivered:
		return r.buildAt(filepath.Dir(o.file.Real))
	}
	for _, folder := range r.deliveredBy(o) {
		// Both tools add to the folder's own kustomization, and Flux writes one if there is none.
		resources, layers := r.buildAt(folder), []*overlay{o}
		if own := r.kustomizations[folder]; own != nil {
			resources, layers = r.resourcesOf(own), []*overlay{own, o}
		}
		resources.opaque = resources.opaque || o.mayBuildAnother()
		result.add(r.layered(resources, folder, layers...))
	}
	return result
}

// mayBuildAnother holds where nothing shows that the source is this repository: every one has a root, and an artifact may be of any.
func (o *overlay) mayBuildAnother() bool {
	source := lookup(o.node, "sourceRef", "kind").Value
	return filepath.Clean("./"+o.path) == "." || source != "" && source != "GitRepository"
}

var variable = regexp.MustCompile(`\$\{[A-Za-z_][^{}]*\}`)

// deliveredBy looks for the path from the repository's root, and then from each folder above the file. A variable stands for any name.
func (r *repository) deliveredBy(o *overlay) []string {
	var roots []string
	for root := o.file.Real; root != filepath.Dir(root); root = filepath.Dir(root) {
		roots = append(roots, filepath.Dir(root))
	}
	if r.Root != "" {
		roots = slices.Insert(roots, 0, r.Root)
	}
	for _, root := range roots {
		wanted := r.Resolve(root, variable.ReplaceAllString(o.path, "*"))
		if r.folders[wanted] != nil {
			return []string{wanted}
		}
		if !strings.Contains(wanted, "*") {
			continue
		}
		folders := lists.Filter(slices.Sorted(maps.Keys(r.folders)), func(folder string) bool {
			matched, _ := filepath.Match(wanted, folder)
			return matched
		})
		if len(folders) > 0 {
			return folders
		}
	}
	return nil
}

func (r *repository) patches() (all []*patch) {
	for _, o := range r.overlays {
		all = slices.Concat(all, o.early, o.late)
	}
	return all
}

// documentsIn leaves alone a file that is past the limits of what is parsed.
func documentsIn(file *manifest.File) (documents []*document, parses bool) {
	if file.TooLarge() {
		return nil, false
	}
	return documentsOf(string(file.Text))
}
