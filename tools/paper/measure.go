package main

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/stat"

	"tsmpi/job"
	"tsmpi/jobs"
	"tsmpi/solver"
	"tsmpi/solver/verify"
)

// report gives the figures of one solve.
type report func(r *solver.Result, exact verify.Exact) ([]figure, error)

// figure is a number, and the format in which a table shows it.
type figure struct {
	value  float64
	format string
}

func errorAlone(r *solver.Result, exact verify.Exact) ([]figure, error) {
	distance, err := verify.Error(r.Solution, exact, r.Solution.End())
	return []figure{{distance.Error, "%.1e"}}, err
}

func errorAndCost(r *solver.Result, exact verify.Exact) ([]figure, error) {
	figures, err := errorAlone(r, exact)
	return append(figures, figure{r.Flops / float64(r.Updates) / 1e6, "%.3g"}), err
}

// meanErrors samples the box at eleven evenly spaced times.
func meanErrors(r *solver.Result, exact verify.Exact) ([]figure, error) {
	times := make([]float64, 11)
	for i := range times {
		times[i] = r.Solution.End() * float64(i) / 10
	}
	means, err := verify.Sample(r.Solution, exact, times...)
	return []figure{{means.RMAE, "%.1e"}, {means.RRMSE, "%.1e"}}, err
}

// measure returns the row's cells. Over several seeds they are means with standard deviations.
func (r row) measure(report report) ([]string, error) {
	var runs [][]figure
	for _, seed := range r.seeds {
		figures, err := r.solve(seed, report)
		if err != nil {
			return nil, fmt.Errorf("%v, seed %d: %w", r.labels, seed, err)
		}
		runs = append(runs, figures)
	}
	cells := slices.Clone(r.labels)
	for i, first := range runs[0] {
		var values []float64
		for _, figures := range runs {
			values = append(values, figures[i].value)
		}
		mean, deviation := stat.MeanStdDev(values, nil)
		cell := fmt.Sprintf(first.format, mean)
		if len(runs) > 1 {
			cell += fmt.Sprintf(" ± %.0e", deviation)
		}
		cells = append(cells, cell)
	}
	return append(cells, r.published...), nil
}

func (r row) solve(seed int, report report) ([]figure, error) {
	shipped := jobs.All()
	text := shipped[slices.IndexFunc(shipped, func(j jobs.Job) bool { return j.Name == r.job })].Text
	j, err := job.Parse(text, append([]string{"solver.method=adam", "solver.tolerance=0", fmt.Sprint("solver.seed=", seed)}, r.keys...)...)
	if err != nil {
		return nil, err
	}
	result, err := solver.Solve(j.Problem, solver.Options{})
	if err != nil {
		return nil, err
	}
	return report(result, verify.Exact(*j.Exact))
}
