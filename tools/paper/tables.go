package main

import (
	"fmt"
	"strconv"
)

// table is an experiment. Its rows are labels, then the report, then what the paper gives.
type table struct {
	name   string
	header []string
	report report
	rows   []row
}

// row is a shipped job with some keys changed, solved once for each seed.
type row struct {
	labels, published []string
	job               string
	keys              []string
	seeds             []int
}

func dim(d int) string { return fmt.Sprint("domain.dim=", d) }

func stages(rank, steps, correction, more int) string {
	return fmt.Sprintf("solver.stages=[{rank=%d,steps=%d},{rank=%d,steps=%d}]", rank, steps, correction, more)
}

func tables() []table {
	return []table{linear(), allenCahn(), reaction(), ablation(), ranks(), degrees()}
}

func linear() table {
	t := table{name: "linear", header: []string{"Equation", "d", "Error", "MFLOP an update", "Paper"}, report: errorAndCost}
	for _, e := range [][2]string{{"poisson", "9.06e-08"}, {"heat", "3.82e-03"}, {"wave", "6.31e-03"}} {
		for _, d := range []int{2, 5, 10, 30, 50, 100} {
			published := map[int]string{100: e[1]}[d]
			t.rows = append(t.rows, row{[]string{e[0], strconv.Itoa(d)}, []string{published}, e[0], []string{dim(d)}, []int{0}})
		}
	}
	return t
}

func allenCahn() table {
	t := table{name: "allen-cahn", header: []string{"d", "Error", "MFLOP an update"}, report: errorAndCost}
	for _, d := range []int{5, 10} {
		t.rows = append(t.rows, row{[]string{strconv.Itoa(d)}, nil, "allen-cahn", []string{dim(d), stages(8, 50_000, 4, 5_000)}, []int{0}})
	}
	return t
}

func reaction() table {
	t := table{name: "reaction", header: []string{"Basis", "rMAE", "rRMSE", "Paper's rMAE", "Paper's rRMSE"}, report: meanErrors}
	seeds := []int{0, 1, 2, 3, 4}
	t.rows = []row{
		{[]string{"Legendre"}, []string{"3.62e-03", "2.36e-03"}, "reaction", nil, seeds},
		{[]string{"Chebyshev"}, []string{"", ""}, "reaction", []string{"domain.basis=chebyshev", "time.basis=chebyshev"}, seeds},
		{[]string{"Jacobi (1, 1)"}, []string{"", ""}, "reaction", []string{"domain.basis=jacobi", "domain.jacobi=[1, 1]"}, seeds},
	}
	return t
}

// study returns a row of the heat equation at d = 10, over the paper's three seeds.
func study(label, published string, keys ...string) row {
	return row{[]string{label}, []string{published}, "heat", append(keys, dim(10)), []int{100, 200, 300}}
}

func ablation() table {
	const unweighted, backbone = "solver.weight_power=0", "solver.stages=[{rank=8,steps=50000}]"
	corrected := stages(8, 25_000, 4, 25_000)
	return table{"ablation", []string{"Model", "Error", "Paper"}, errorAlone, []row{
		study("rank 8", "3.96e-03", backbone, unweighted),
		study("rank 8, weighted", "", backbone),
		study("rank 8 + 4", "3.68e-03", corrected, unweighted),
		study("rank 8 + 4, weighted", "2.68e-03", corrected),
	}}
}

func ranks() table {
	t := table{name: "rank", header: []string{"Rank", "Error", "Paper"}, report: errorAlone}
	for _, rank := range []int{4, 8, 12, 16} {
		published := map[int]string{4: "8.84e-04", 8: "5.84e-04"}[rank]
		t.rows = append(t.rows, study(fmt.Sprint(rank, " + ", rank/2), published, stages(rank, 50_000, rank/2, 50_000), "time.modes=9"))
	}
	return t
}

func degrees() table {
	t := table{name: "degree", header: []string{"Degree", "Error", "Paper"}, report: errorAlone}
	for _, degree := range []int{2, 4, 8, 12, 16} {
		published := map[int]string{4: "about 5e-04", 8: "about 5e-04"}[degree]
		t.rows = append(t.rows, study(strconv.Itoa(degree), published, fmt.Sprint("time.modes=", degree+1)))
	}
	return t
}
