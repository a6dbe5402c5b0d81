package auto

import (
	"fmt"
	"math"
	"slices"

	"tsmpi/basis"
	"tsmpi/solver/internal/adapt"
	"tsmpi/solver/internal/galerkin"
	"tsmpi/solver/problem"
)

// formulas is all that a problem states, each once.
type formulas struct{ equations, boundary, initial []*problem.Expr }

func inputs(p *problem.Problem) formulas {
	f, seen := formulas{equations: p.Equations}, map[*problem.Expr]bool{nil: true}
	if p.Eigen != nil {
		f.equations = slices.Concat(f.equations, p.Eigen.Mass)
	}
	for _, u := range p.Unknowns {
		f.initial = append(f.initial, u.Initial...)
		for _, c := range slices.Concat(u.Conditions...) {
			if !seen[c.Data] {
				seen[c.Data], f.boundary = true, append(f.boundary, c.Data)
			}
		}
	}
	return f
}

// functionsOn returns the distinct functions that the formulas have on a site, within composites too.
func functionsOn(site int, formulas ...*problem.Expr) (functions []problem.Func) {
	seen := map[string]bool{}
	add := func(f problem.Func) {
		if f != nil && !seen[f.Key()] {
			seen[f.Key()], functions = true, append(functions, f)
		}
	}
	for _, e := range formulas {
		problem.Walk(e, func(term problem.Term) {
			for _, edge := range term.Chain.Sites[site].Edges {
				add(edge.Func)
			}
			for _, field := range term.Fields {
				if field.Composite != nil && field.Composite.Largest != nil {
					add(field.Composite.Largest[site])
				}
			}
		})
	}
	return functions
}

// leadingOn returns the functions on a site that multiply a derivative of the given order along it.
func leadingOn(site, order int, formulas ...*problem.Expr) (functions []problem.Func) {
	for _, e := range formulas {
		for _, term := range e.All() {
			for _, edge := range term.Chain.Sites[site].Edges {
				if edge.Func != nil && slices.Contains(edge.Orders, order-edge.Outer) {
					functions = append(functions, edge.Func)
				}
			}
		}
	}
	return functions
}

// pointsOn returns where the formulas have point masses inside a site's axis.
func pointsOn(p *problem.Problem, site int, formulas ...*problem.Expr) (points []float64) {
	for _, e := range formulas {
		problem.Walk(e, func(term problem.Term) {
			for _, edge := range term.Chain.Sites[site].Edges {
				if a := p.Axes[site]; edge.Dirac && (a.Family == problem.Fourier || a.Lo < edge.At && edge.At < a.Hi) {
					points = append(points, edge.At)
				}
			}
		})
	}
	slices.Sort(points)
	return slices.Compact(points)
}

// pinsOn returns where the outputs pin a site.
func pinsOn(p *problem.Problem, site int) (pins []float64) {
	for _, output := range p.Outputs {
		for _, r := range output.Reductions {
			if x, pinned := r.Pins[site]; pinned {
				pins = append(pins, x)
			}
		}
	}
	slices.Sort(pins)
	return slices.Compact(pins)
}

// adapters returns what decides on the space of each site. Sites that are alike share one. That of site 0 is nil.
func adapters(p *problem.Problem) ([]*adapt.Axis, error) {
	f := inputs(p)
	data, coefficients := slices.Concat(f.boundary, f.initial), []*problem.Expr(nil)
	nonlinear, sources := false, []*problem.Expr(nil)
	for _, e := range f.equations {
		sources = append(sources, e.Part(problem.Data))
		data, coefficients = append(data, e.Part(problem.Data)), append(coefficients, e.Part(problem.Linear), e.Part(problem.Nonlinear))
		nonlinear = nonlinear || e.Part(problem.Nonlinear) != nil
	}
	for _, e := range slices.Concat(data, coefficients) {
		nonlinear = nonlinear || slices.ContainsFunc(e.All(), hasComposite)
	}
	rough := roughStart(p)
	potentials, drifts := fields(p)
	axes, known := make([]*adapt.Axis, len(p.Axes)), map[string]*adapt.Axis{}
	for j := 1; j < len(axes); j++ {
		needs := adapt.Needs{
			Axis: p.Axes[j], Order: galerkin.Order(p, j), Nonlinear: nonlinear, Eigen: p.Eigen != nil, Density: p.Constraint != nil, Timed: p.Timed,
			Waves: carriesWaves(p, j), RoughStart: rough, Pins: pinsOn(p, j),
			Points: pointsOn(p, j, slices.Concat(f.equations, f.initial, f.boundary)...), SourcePoints: pointsOn(p, j, f.equations...),
		}
		needs.Axis.Conditions = nil
		key := fmt.Sprint(needs)
		for _, g := range functionsOn(j, data...) {
			needs.Data, key = append(needs.Data, g), key+" data "+g.Key()
		}
		for _, g := range functionsOn(j, sources...) {
			needs.Sources, key = append(needs.Sources, g), key+" source "+g.Key()
		}
		for _, g := range functionsOn(j, coefficients...) {
			needs.Coefficients, key = append(needs.Coefficients, g), key+" coefficient "+g.Key()
		}
		for _, g := range leadingOn(j, needs.Order, coefficients...) {
			needs.Leading, key = append(needs.Leading, g), key+" leading "+g.Key()
		}
		for k := 0; k < len(potentials[j]) && p.Axes[j].Family == problem.Hermite; k++ {
			needs.Potentials, needs.Drifts = append(needs.Potentials, potentials[j][k]), append(needs.Drifts, drifts[j][k])
			key += " potential" + potentials[j][k].name() + " drift" + drifts[j][k].name()
		}
		if known[key] == nil {
			var err error
			if known[key], err = adapt.New(needs); err != nil {
				return nil, galerkin.BadFunction(j, err)
			}
		}
		axes[j] = known[key]
	}
	return axes, nil
}

// carriesWaves reports whether the equations, by their orders, move roughness along a site and do not smooth it.
func carriesWaves(p *problem.Problem, site int) bool {
	order := p.Order(site)
	return p.Timed && order > 0 && (order%2 == 1 || p.Order(0) > 1 || slices.ContainsFunc(p.Unknowns, func(u problem.Unknown) bool { return u.Imaginary }))
}

func hasComposite(term problem.Term) bool {
	return slices.ContainsFunc(term.Fields, func(f problem.Field) bool { return f.Composite != nil })
}

// roughStart reports whether the initial data has a jump, a kink or a point mass.
func roughStart(p *problem.Problem) (rough bool) {
	isRough := func(f basis.Func, lo, hi float64) bool {
		return slices.ContainsFunc(basis.FeaturesOf(f, lo, hi), func(f basis.Feature) bool { return f.Kind != basis.Thin })
	}
	initial := inputs(p).initial
	for j, a := range p.Axes[1:] {
		rough = rough || pointsOn(p, j+1, initial...) != nil ||
			slices.ContainsFunc(functionsOn(j+1, initial...), func(f problem.Func) bool { return isRough(f, a.Lo, a.Hi) })
	}
	for _, e := range initial {
		problem.Walk(e, func(term problem.Term) {
			for _, field := range term.Fields {
				// A pole of the outer function is outside the range of the inner one, or the data would not be finite.
				rough = rough || field.Composite.Largest != nil || slices.ContainsFunc(
					basis.FeaturesOf(field.Composite.Outer, math.Inf(-1), math.Inf(1)),
					func(f basis.Feature) bool { return f.Kind == basis.Kink || f.Kind == basis.Jump })
			}
		})
	}
	return rough
}
