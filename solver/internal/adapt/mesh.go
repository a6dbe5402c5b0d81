package adapt

import (
	"math"
	"slices"

	"tsmpi/basis"
	"tsmpi/simd/linalg"
)

// functions returns the data and then the coefficients.
func (a *Axis) functions() []basis.Func { return slices.Concat(a.needs.Data, a.needs.Coefficients) }

// dataTravels reports whether the equation carries the data's roughness away from any pieces that were cut for it.
func (a *Axis) dataTravels() bool {
	return a.needs.Waves && (a.needs.RoughStart || a.plain.Domain().Kind == basis.Circle)
}

// findCuts returns the job's breaks, the point sources, and the jumps, kinks and singular points of the functions.
func (a *Axis) findCuts(s basis.Spectral) []float64 {
	cuts := slices.Concat(a.needs.Axis.Breaks, a.needs.Points)
	functions := a.functions()
	if a.dataTravels() {
		functions = a.needs.Coefficients
	}
	for _, f := range functions {
		for _, feature := range basis.FeaturesOf(f, s.Lo, s.Hi) {
			if feature.Kind != basis.Thin {
				cuts = append(cuts, feature.At)
			}
		}
	}
	for _, x := range a.needs.Pins {
		cuts = append(cuts, a.layersAround(s, x)...)
	}
	if s.Periodic && slices.ContainsFunc(a.needs.Points, func(x float64) bool { return x == s.Lo || x == s.Hi }) {
		// The seam is a joint of any pieces, so any cut will do.
		cuts = append(cuts, (s.Lo+s.Hi)/2)
	}
	return a.separated(s, cuts)
}

// layersAround returns cuts that grade an axis down to a pin, if that is very near an end. A boundary
// layer under a natural condition has next to no norm, yet rules the slope within it.
func (a *Axis) layersAround(s basis.Spectral, pin float64) (cuts []float64) {
	// The 30 polynomials of a smooth solution see about this share of the axis at its ends.
	const near = 1e-3
	length, end, inwards := s.Hi-s.Lo, s.Lo, 1.0
	if pin > s.Lo+length/2 {
		end, inwards = s.Hi, -1
	}
	distance := math.Abs(pin - end)
	if s.Periodic || a.needs.Order == 0 || distance < a.narrowest(end) || distance >= near*length {
		return nil
	}
	for width := distance / grading; width < grading*length; width /= grading {
		cuts = append(cuts, end+inwards*width)
	}
	return cuts
}

// separated sorts the points inside the axis, and drops those too near an end or the point before.
func (a *Axis) separated(s basis.Spectral, points []float64) (kept []float64) {
	slices.Sort(points)
	before := s.Lo
	for _, x := range points {
		if min(x-before, s.Hi-x) >= a.narrowest(x) {
			kept, before = append(kept, x), x
		}
	}
	return kept
}

// findDegenerate sets degenerate and power.
func (a *Axis) findDegenerate(s basis.Spectral) {
	if s.Periodic || a.needs.Order == 0 {
		return
	}
	for side, x := range [2]float64{s.Lo, s.Hi} {
		ratio := func(f basis.Func) float64 {
			if inside := math.Abs(f.Eval(x + (s.Lo+s.Hi-2*x)*math.Sqrt(rounding))); inside > 0 {
				return math.Abs(f.Eval(x)) / inside
			}
			return 1
		}
		vanishes := func(f basis.Func) bool { return ratio(f) <= 1.0/gain }
		infinite := slices.ContainsFunc(a.needs.Coefficients, func(f basis.Func) bool { return !(ratio(f) < gain) })
		a.degenerate[side] = infinite || slices.ContainsFunc(a.needs.Coefficients, vanishes)
		a.power[side] = infinite || slices.ContainsFunc(a.needs.Leading, vanishes)
	}
}

// firstPieces is First for pieces. It cuts the axis, and refines the mesh as if the functions were the solution.
func (a *Axis) firstPieces(accuracy float64) (basis.Space, bool) {
	const (
		// A Gaussian has fallen to rounding so many widths away.
		reach = 6
		// Each round doubles a degree or adds a few layers.
		rounds = 8
	)
	if accuracy == 0 {
		accuracy = math.Sqrt(rounding)
	}
	s, cuts := a.plain.(basis.Spectral), slices.Clone(a.cuts)
	for _, f := range a.functions() {
		for _, feature := range basis.FeaturesOf(f, s.Lo, s.Hi) {
			if feature.Kind == basis.Thin {
				cuts = append(cuts, feature.At-reach*feature.Width, feature.At, feature.At+reach*feature.Width)
			}
		}
	}
	cuts = a.separated(s, cuts)
	m := a.rebuild(a.onePiece(s, 0), []plan{{cuts, slices.Repeat([]int{2 * a.leastDegree()}, len(cuts)+1)}})
	most := limit(new(basis.Piecewise))
	if m.Size() > most {
		m.Degrees = slices.Repeat([]int{a.leastDegree()}, len(m.Degrees))
		if m.Size() > most {
			return withLevels(s, moderate), true
		}
	}
	// The functions are judged by their norms alone, as no equation bends them.
	var fitter Axis
	for round := 0; ; round++ {
		pieces := fitter.survey(m, a.piecesOfFunctions(m, accuracy))
		next := a.refineMesh(m, pieces, accuracy)
		if done := totalTail(pieces) <= accuracy; done || round == rounds || next.Size() > most {
			return basis.NewPiecewise(a.lowered(m, pieces, accuracy)), !done && next.Size() > most
		}
		m = next
	}
}

// piecesOfFunctions returns the coefficients of the functions on each piece, one function in each column, scaled by how much they matter.
func (a *Axis) piecesOfFunctions(m basis.Mesh, accuracy float64) []linalg.Matrix {
	functions, d := a.functions(), a.plain.Domain()
	coef := make([]linalg.Matrix, len(m.Degrees))
	share := func(i int) float64 { return (m.Breaks[i+1] - m.Breaks[i]) / (d.Hi - d.Lo) }
	for i, degree := range m.Degrees {
		coef[i] = linalg.New(len(functions), degree+1)
	}
	for j, f := range functions {
		if d.Kind == basis.Interval && hasPole(f, d) {
			continue
		}
		norm := 0.0
		for i, c := range coef {
			// A function that cannot be integrated is reported when the equation is assembled.
			if load, err := (basis.Spectral{Lo: m.Breaks[i], Hi: m.Breaks[i+1], Modes: c.Cols}).Load(f, 0); err == nil {
				linalg.Axpy(math.Sqrt(share(i)), load, c.Row(j))
			}
			norm = math.Hypot(norm, linalg.Norm(c.Row(j)))
		}
		for i, c := range coef {
			// Initial data is itself the solution. Anything else is smoothed by the equation, the more so on a narrow piece.
			weight := math.Pow(share(i), float64(a.needs.Order)/2)
			if j >= len(a.needs.Data) {
				weight *= math.Sqrt(accuracy)
			} else if a.needs.Timed {
				weight = 1
			}
			if norm > 0 {
				linalg.Scale(weight/norm, c.Row(j))
			}
		}
	}
	for i := range coef {
		coef[i] = coef[i].T()
	}
	return coef
}

// lowered returns the mesh with the lowest degrees that leave two coefficients within allowed on each piece.
func (a *Axis) lowered(m basis.Mesh, pieces []piece, allowed float64) basis.Mesh {
	plans := make([]plan, len(pieces))
	for i, p := range pieces {
		plans[i].degrees = []int{min(needed(p.amplitudes, 0, allowed/math.Sqrt(float64(len(pieces))))+1, p.degree())}
	}
	return a.rebuild(m, plans)
}
