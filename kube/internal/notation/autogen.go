package notation

import "strings"

// The names of the object and the old object, in each language.
var (
	InCEL      = []string{"object", "oldObject"}
	InJMESPath = []string{"request.object", "request.oldObject"}
)

// PodFields are the fields of a Pod that autogen looks for in a controller's template.
var PodFields = []string{"spec", "metadata"}

// TemplatePath is where a controller of a kind keeps the template of its Pods.
func TemplatePath(kind string) []string {
	if kind == "CronJob" {
		return []string{"spec", "jobTemplate", "spec", "template"}
	}
	return []string{"spec", "template"}
}

// Moved rewrites an expression as autogen does, by its text alone: the fields of each root are read from where `to` says.
func Moved(text string, roots, fields []string, to func(root string) string) string {
	for _, field := range fields {
		for _, root := range roots {
			text = strings.ReplaceAll(text, root+"."+field, to(root)+"."+field)
		}
	}
	return text
}

// IntoTemplate is Moved for a controller of one kind.
func IntoTemplate(text, kind string, roots, fields []string) string {
	template := strings.Join(TemplatePath(kind), ".")
	return Moved(text, roots, fields, func(root string) string { return root + "." + template })
}
