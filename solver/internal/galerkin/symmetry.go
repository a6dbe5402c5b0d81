package galerkin

import (
	"context"
	"math"
	"slices"

	"tsmpi/simd/linalg"
	"tsmpi/solver/problem"
	"tsmpi/tt"
)

// reducible reports whether the problem is scalar, linear and separable, with all its data in the equation or at the start.
func reducible(p *problem.Problem) bool {
	if len(p.Unknowns) > 1 || p.Eigen != nil || p.Constraint != nil || Floating(p, 0) {
		return false
	}
	for _, conditions := range p.Unknowns[0].Conditions {
		if slices.ContainsFunc(conditions, func(c problem.Essential) bool { return c.Data != nil }) {
			return false
		}
	}
	return !slices.ContainsFunc(scalarTerms(p), func(t problem.Term) bool {
		return len(t.Fields) > 1 || len(t.Fields) == 1 && t.Fields[0].Composite != nil
	})
}

// scalarTerms returns the terms of a scalar problem's equation and initial data.
func scalarTerms(p *problem.Problem) []problem.Term {
	terms := slices.Clone(p.Equations[0].All())
	for _, data := range p.Unknowns[0].Initial {
		terms = append(terms, data.All()...)
	}
	return terms
}

// siteEdges returns the edges of scalarTerms on a site.
func siteEdges(p *problem.Problem, site int) (edges []problem.Edge) {
	for _, term := range scalarTerms(p) {
		edges = append(edges, term.Chain.Sites[site].Edges...)
	}
	return edges
}

// reduce keeps, on an axis of a reducible problem, the least set of trial functions
// that holds all the data and that each of the equation's matrices maps into itself.
// The solution lies in that set. This finds even and odd symmetry, and the wavenumbers
// that a periodic problem never reaches.
func (d *Discretisation) reduce(ctx context.Context, a *Axis, site int) error {
	reached, n := make([]bool, a.Size()), a.Space.Size()
	var found []int
	// reach adds the functions whose coordinate is more than rounding error.
	reach := func(coordinates []float64) {
		noise := tt.Noise * linalg.Norm(coordinates)
		for k, v := range coordinates {
			if !reached[k] && math.Abs(v) > noise {
				reached[k], found = true, append(found, k)
			}
		}
	}
	var images []linalg.Matrix
	for _, e := range siteEdges(d.Problem, site) {
		if len(e.Orders) == 0 {
			load, err := d.load(ctx, e, a.Space, site)
			if err != nil {
				return err
			}
			reach(a.tested(d.Work, tt.Core{Left: 1, Modes: n, Right: 1, Data: load}).Data)
		}
	}
	for _, term := range d.Problem.Equations[0].Part(problem.Linear).All() {
		blocks, err := d.site(ctx, term.Chain, site, a.forForms)
		if err != nil {
			return err
		}
		for _, b := range blocks.Blocks {
			if b.Matrix != nil {
				images = append(images, between(d.Work, a, b.Matrix, a).T())
			}
		}
	}
	// The list grows as it is read.
	for i := 0; i != len(found); i++ {
		for _, image := range images {
			reach(image.Row(found[i]))
		}
	}
	if 0 < len(found) && len(found) < a.Size() {
		slices.Sort(found)
		a.keep(found)
	}
	return nil
}
