package galerkin

import (
	"context"
	"fmt"
	"slices"

	"tsmpi/basis"
	"tsmpi/simd/linalg"
	"tsmpi/solver/problem"
	"tsmpi/tt"
)

// exact rounds away only what is rounding error.
var exact = tt.Accuracy{Relative: 2 * tt.Noise}

// Lift returns, for each unknown, a train on a span of time that meets its essential
// conditions on the faces of the box. It depends only on the values that the data
// takes there. Data that disagrees where two faces meet is followed in the L2 sense
// on the earlier of the two.
func (d *Discretisation) Lift(ctx context.Context, time basis.Space) ([]*tt.Train, error) {
	spaces := d.On(time)
	lifts := make([]*tt.Train, len(d.Axes))
	for a, unknown := range d.Problem.Unknowns {
		lifts[a] = tt.Zero(Sizes(spaces))
		seen := map[*problem.Expr]bool{nil: true}
		for _, conditions := range unknown.Conditions {
			for _, c := range conditions {
				if seen[c.Data] {
					continue
				}
				seen[c.Data] = true
				for _, term := range c.Data.Terms {
					part, err := d.liftOf(ctx, a, c.Data, term, spaces)
					if err != nil {
						return nil, err
					}
					lifts[a] = d.Round(tt.Sum(lifts[a], part), exact)
				}
			}
		}
	}
	return lifts, nil
}

// The lift takes the axes in turn. Each adds its lifting functions, times what
// its faces still lack, projected on the trial functions of the axes before it
// so that their conditions stay met. That recurrence is a train with three
// copies of the data's bond.
const (
	// unseen has not yet met a face that carries the data.
	unseen = iota
	// owed is a term that a later axis will have to take off its own faces.
	owed
	// done is a term of the lift.
	done
	copies
)

// liftOf returns the lift of one term of some data on the faces that carry that data, with zero on all others.
func (d *Discretisation) liftOf(ctx context.Context, unknown int, data *problem.Expr, term problem.Term, spaces []basis.Space) (*tt.Train, error) {
	w, conditions := d.Work, d.Problem.Unknowns[unknown].Conditions
	carries := func(c problem.Essential) bool { return c.Data == data }
	var carriers []int
	for j := range conditions {
		if slices.ContainsFunc(conditions[j], carries) {
			carriers = append(carriers, j)
		}
	}
	source, err := d.newTrace(ctx, term, spaces, carriers)
	if err != nil {
		return nil, err
	}
	t := tt.Blank(len(spaces), source.Exp)
	for j, plain := range source.Cores() {
		steps := map[[2]int]tt.Core{{unseen, unseen}: plain}
		if a := d.Axes[unknown][j]; a != nil {
			values := linalg.New(len(conditions[j]), plain.Left*plain.Right)
			for i, c := range conditions[j] {
				if carries(c) && !source.onFace(w, values.Row(i), j, end(a.Space, c)) {
					return nil, &problem.Invalid{Key: "domain.boundary", Reason: fmt.Sprintf("the data is not finite on the face x[%d] = %g", j, end(a.Space, c))}
				}
			}
			faces := tt.FromModes(w.Mul(a.Lifting, values), plain.Left, plain.Right)
			taken := tt.FromModes(w.Mul(a.Lifting, w.Mul(a.Functionals, plain.ByMode())), plain.Left, plain.Right)
			linalg.Scale(-1, taken.Data)
			left := plain
			left.Data = slices.Clone(plain.Data)
			linalg.Axpy(1, taken.Data, left.Data)
			steps = map[[2]int]tt.Core{
				{unseen, unseen}: a.homogeneous(w, plain), {unseen, owed}: a.homogeneous(w, faces), {unseen, done}: faces,
				{owed, owed}: left, {owed, done}: taken, {done, done}: plain,
			}
		}
		t.Set(j, joined(steps, plain, j == 0, j == len(spaces)-1))
	}
	return balanced(t), nil
}

// trace is a term of boundary data as a train, with its chain if it is separable.
type trace struct {
	*tt.Train
	chain  *problem.Chain
	spaces []basis.Space
}

func (d *Discretisation) newTrace(ctx context.Context, term problem.Term, spaces []basis.Space, carriers []int) (trace, error) {
	if len(term.Fields) > 0 {
		t, err := d.data(ctx, &problem.Expr{Terms: []problem.Term{term}}, spaces)
		return trace{t, nil, spaces}, err
	}
	t := tt.Blank(len(spaces), term.Chain.Exp)
	for j, site := range term.Chain.Sites {
		// Data for one axis alone need not be finite between that axis's faces.
		if len(carriers) == 1 && j == carriers[0] {
			site.Edges = nil
		}
		c, err := d.core(ctx, site, spaces[j], j)
		if err != nil {
			return trace{}, err
		}
		t.Set(j, c)
	}
	return trace{t, term.Chain, spaces}, nil
}

// onFace sets dst, which starts as zeros, to the core of a site at a coordinate, and reports whether that is finite.
func (t trace) onFace(w *linalg.Work, dst []float64, site int, x float64) bool {
	if t.chain == nil {
		copy(dst, w.Mul(basis.Table(t.spaces[site], []float64{x}, 0), t.Core(site).ByMode()).Data)
	} else {
		for _, e := range t.chain.Sites[site].Edges {
			dst[e.From*t.Shape(site).Right+e.To] += e.Weight * problem.ValueAt(e.Func, x)
		}
	}
	return linalg.Finite(linalg.Norm(dst))
}

// joined lays out the steps between copies as one core. A train starts unseen and ends done.
func joined(steps map[[2]int]tt.Core, shape tt.Core, first, last bool) tt.Core {
	before, after := copies, copies
	if first {
		before = 1
	}
	if last {
		after = 1
	}
	core := tt.NewCore(before*shape.Left, shape.Modes, after*shape.Right)
	for step, block := range steps {
		if !last || step[1] == done {
			core.AddBlock(step[0]*shape.Left, step[1]%after*shape.Right, 1, block)
		}
	}
	return core
}
