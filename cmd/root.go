package cmd

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/kytop/kytop/kube"
)

// app holds the streams and the flags that every command takes.
type app struct {
	stdin, stdout, stderr *os.File

	kubectl          kubectlFlags
	allNamespaces    bool
	demo             string
	readOnly         bool
	kyvernoNamespace string
	theme            string
	ascii, bell      bool
	configPath       string
	// readsHomeOnly narrows reports to the namespace in which names are resolved.
	readsHomeOnly bool
	// patterns are those of --contexts.
	patterns []string
	keyring  kube.Keyring
	// connecting lets a fleet's clusters share the flags.
	connecting sync.Mutex
	ending     ending
}

func (a *app) root(program string) *cobra.Command {
	root := a.dashboardCommand()
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SetIn(a.stdin)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	if strings.HasPrefix(filepath.Base(program), "kubectl-") {
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl kytop"}
	}

	flags := root.PersistentFlags()
	a.kubectl.bind(flags)
	flags.BoolVarP(&a.allNamespaces, "all-namespaces", "A", false, "cover every namespace, as reads do unless -n is given")
	flags.StringVar(&a.demo, "demo", "", "use a simulated cluster: sandbox, lockout, upgrade, slow or migration, or a fleet of them")
	flags.Lookup("demo").NoOptDefVal = "sandbox"
	root.PersistentPreRun = func(*cobra.Command, []string) { a.demo = cleanName(a.demo) }
	flags.BoolVar(&a.readOnly, "readonly", false, "let no write leave the process")
	flags.StringVar(&a.kyvernoNamespace, "kyverno-namespace", "", "where Kyverno is installed, if kytop cannot find it")

	flags.StringVar(&a.configPath, "config", "", "the settings file, in place of kytop/config.yaml in the XDG config folder")

	root.AddCommand(a.getCommand(), a.explainCommand(), a.tryCommand(),
		a.ttlCommand(), a.cleanupCommand(), a.policyCommand(), a.exceptCommand(), a.doctorCommand(), a.webhooksCommand(),
		a.backupCommand(), a.restoreCommand(), a.rbacCommand(), a.historyCommand(), a.undoCommand(), a.keysCommand(), a.versionCommand())
	root.Version = version()
	a.addCompletions(root)
	return root
}

// group makes a command that only holds others, and fails on a word that is none of them.
func group(use, short string, commands ...*cobra.Command) *cobra.Command {
	command := &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, RunE: func(command *cobra.Command, _ []string) error {
		command.SetOut(command.ErrOrStderr())
		return cmp.Or[error](command.Usage(), failed)
	}}
	command.AddCommand(commands...)
	var examples []string
	for _, each := range commands {
		first, _, _ := strings.Cut(each.Example, "\n")
		examples = append(examples, first)
	}
	command.Example = strings.Join(examples, "\n")
	return command
}

// examples indents command lines for the help.
func examples(lines ...string) string { return "  " + strings.Join(lines, "\n  ") }
