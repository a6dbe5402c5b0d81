package main

import (
	"fmt"

	"github.com/alecthomas/kong"
)

const examples = `Examples:
  tsmpi init heat                          write a shipped job, heat.toml
  tsmpi heat.toml                          solve it, into heat.out/
  tsmpi heat.toml --set domain.dim=30 --out d30.out
  mpirun -n 64 tsmpi heat.toml --resume    continue from the checkpoint
  tsmpi eval heat.out points.csv           values at points
  tsmpi stats heat.out --time 0.05         mean, deviation and integral
`

const exitStatuses = `Exit status:
  0  the tolerance is met, or none was asked for
  1  a failure at run time
  2  a bad job or command line; nothing was written
  3  stopped short of the tolerance; the best solution is saved
  4  interrupted by SIGTERM or SIGINT; a checkpoint is saved
`

// printHelp shows a command's flags. Solving needs no command's name, so the
// plain help has its flags, and the other commands below them.
func printHelp(options kong.HelpOptions, context *kong.Context) error {
	if selected := context.Selected(); selected != nil && selected.Name != "solve" {
		return kong.DefaultHelpPrinter(options, context)
	}
	solve, err := kong.Trace(context.Kong, []string{"solve"})
	if err != nil {
		return err
	}
	out := context.Stdout
	fmt.Fprint(out, "Usage: tsmpi <job.toml> [flags]\n       tsmpi <command> ...\n")
	options.NoAppSummary = true
	if err := kong.DefaultHelpPrinter(options, solve); err != nil {
		return err
	}
	fmt.Fprint(out, "\nCommands (tsmpi <command> --help has their flags):\n")
	for _, c := range context.Model.Children {
		if c.Name != "solve" {
			fmt.Fprintf(out, "  %-6s %s\n", c.Name, c.Help)
		}
	}
	_, err = fmt.Fprintf(out, "\n%s\n%s", examples, exitStatuses)
	return err
}
