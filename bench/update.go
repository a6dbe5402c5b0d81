package main

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"tsmpi/simd"
)

func init() {
	sections["jax"] = jaxTable
	sections["update"] = updateTable
	sections["flops"] = flopsTable
	sections["scaling"] = scalingTable
}

// samples is repeated timings of one workload.
type samples []timing

// median returns the run whose first stage took the median time.
func (s samples) median() timing {
	slices.SortFunc(s, func(a, b timing) int { return cmp.Compare(a.Stages[0].Seconds, b.Stages[0].Seconds) })
	return s[len(s)/2]
}

// entry is a workload on an instruction set.
type entry struct {
	workload
	set simd.ISA
}

// entries returns each workload on each set, grouped by set.
func entries(workloads ...workload) (all []entry) {
	for _, set := range vectorSets() {
		for _, w := range workloads {
			all = append(all, entry{w, set})
		}
	}
	return all
}

// alternate times the entries in turns, and returns the median run of each. It
// calls between, if not nil, before each turn.
func alternate(all []entry, between func() error) ([]timing, error) {
	runs := make([]samples, len(all))
	for range turns {
		if between != nil {
			if err := between(); err != nil {
				return nil, err
			}
		}
		for i, e := range all {
			t, err := e.time(e.set)
			if err != nil {
				return nil, err
			}
			runs[i] = append(runs[i], t)
		}
	}
	medians := make([]timing, len(all))
	for i, s := range runs {
		medians[i] = s.median()
	}
	return medians, nil
}

// milliseconds keeps three digits, and all before the point.
func milliseconds(seconds float64) string {
	return fmt.Sprintf("%.*f", max(0, -1-int(math.Floor(math.Log10(seconds)))), 1e3*seconds)
}

func jaxTable() (table, error) {
	version, _, err := onOneCore(*python, "-c", "import jax; print(jax.__version__)")
	if err != nil {
		return table{}, fmt.Errorf("set JAX_PYTHON to an interpreter that has JAX: %w", err)
	}
	t := table{header: []string{"Update", "JAX, ms"}, note: "Peer: JAX " + strings.TrimSpace(string(version)) + "."}
	for _, set := range vectorSets() {
		t.header = append(t.header, set.String()+", ms", "Ratio")
	}
	problems := map[string]string{"bench-wave": "wave", "bench-cubic": "allen-cahn"}
	for _, w := range []workload{{"bench-wave", 30, []int{8}}, {"bench-wave", 100, []int{32}}, {"bench-cubic", 10, []int{8}}, {"bench-cubic", 10, []int{16}}} {
		var peer []float64
		ours, err := alternate(entries(w), func() error {
			seconds, err := w.timeJAX(problems[w.job])
			peer = append(peer, seconds)
			return err
		})
		if err != nil {
			return t, err
		}
		row := []string{w.String(), milliseconds(median(peer))}
		for _, run := range ours {
			row = append(row, milliseconds(run.Stages[0].Seconds), fmt.Sprintf("%.1f", median(peer)/run.Stages[0].Seconds))
		}
		t.rows = append(t.rows, row)
	}
	return t, nil
}

func updateTable() (table, error) {
	t := table{header: []string{"Update", "Set", "ms", "GFLOP/s", "Of peak", "In transforms"}}
	all := entries(workload{"bench-cubic", 10, []int{24}}, workload{"bench-cubic", 10, []int{16}}, workload{"bench-periodic", 10, []int{16}})
	runs, err := alternate(all, nil)
	for i, run := range runs {
		share, err := all[i].transforms(all[i].set)
		if err != nil {
			return t, err
		}
		s := run.Stages[0]
		t.rows = append(t.rows, []string{all[i].String(), all[i].set.String(), milliseconds(s.Seconds), fmt.Sprintf("%.1f", s.Gflops),
			fmt.Sprintf("%.0f%%", 100*s.Gflops/run.Peak), share})
	}
	return t, err
}

func flopsTable() (table, error) {
	t := table{header: []string{"Update", "Stage", "GFLOP", "ms"}}
	w := workload{"paper/wave", 30, []int{8, 4}}
	set := slices.Max(vectorSets())
	t.note = fmt.Sprintf("Times are with %s.", set)
	runs, err := alternate([]entry{{w, set}}, nil)
	if err != nil {
		return t, err
	}
	for i, s := range runs[0].Stages {
		t.rows = append(t.rows, []string{w.String(), fmt.Sprint(i + 1), fmt.Sprintf("%.3g", 1e-9*s.Flops), milliseconds(s.Seconds)})
	}
	return t, nil
}

func scalingTable() (table, error) {
	t := table{header: []string{"Update", "Set", "ms", "Growth", "Peak memory, MiB", "Growth"}}
	all := entries(workload{"bench-wave", 100, []int{8}}, workload{"bench-wave", 1000, []int{8}})
	runs, err := alternate(all, nil)
	for i, run := range runs {
		base := runs[i&^1]
		t.rows = append(t.rows, []string{all[i].String(), all[i].set.String(),
			milliseconds(run.Stages[0].Seconds), fmt.Sprintf("%.1f", run.Stages[0].Seconds/base.Stages[0].Seconds),
			fmt.Sprintf("%.0f", run.mebibytes), fmt.Sprintf("%.1f", run.mebibytes/base.mebibytes)})
	}
	return t, err
}
