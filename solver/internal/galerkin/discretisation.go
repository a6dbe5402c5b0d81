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

// smoothLiftDim is the highest dimension in which the lift is of low degree. See Axis.thin.
const smoothLiftDim = 3

// Options complete a discretisation. Each may be left out.
type Options struct {
	// Weights has the weight of the norm on each site. Nil stands for 1.
	Weights []Weight
	// Scales has the size of each unknown. An iterate holds the unknowns over their sizes.
	Scales []float64
	// Accuracy is the relative error allowed in formulas that are not separable.
	Accuracy float64
	// Tail is nodal.Axes.Tail, for the nonlinear terms.
	Tail float64
	// Noise, if not zero, seeds rounding errors of the discretisation's own. See perturb.go.
	Noise uint64
	// Reduce drops the trial functions that the solution provably leaves empty. See Discretisation.reduce.
	Reduce bool
	// SmoothLift keeps the lift of low degree in any dimension.
	SmoothLift bool
}

// Discretisation is a problem on fixed spaces in x. It assembles what is asked of it, once.
type Discretisation struct {
	Problem *problem.Problem
	Work    *linalg.Work
	// Spaces has the space of each site, and Axes the axis of each unknown and site. Those of site 0 are nil.
	Spaces []basis.Space
	Axes   [][]*Axis
	Scales []float64

	*assembler
	metrics []*metric
	noise   uint64
	tail    float64
	// restrictions remembers between for the matrices of the assembler.
	restrictions map[restriction]*linalg.Matrix
}

// New discretises a problem on the given spaces, of which that of site 0 is ignored.
func New(ctx context.Context, w *linalg.Work, p *problem.Problem, spaces []basis.Space, options Options) (*Discretisation, error) {
	d := &Discretisation{
		Problem: p, Work: w, Spaces: slices.Clone(spaces), Scales: options.Scales, noise: options.Noise, tail: options.Tail,
		assembler: newAssembler(w, options.Weights, max(options.Accuracy, tt.Noise)),
		metrics:   make([]*metric, len(spaces)), restrictions: map[restriction]*linalg.Matrix{},
	}
	d.Spaces[0] = nil
	if d.Scales == nil {
		d.Scales = slices.Repeat([]float64{1}, len(p.Unknowns))
	}
	for range p.Unknowns {
		d.Axes = append(d.Axes, make([]*Axis, len(spaces)))
	}
	first, reduce := map[string]int{}, options.Reduce && reducible(p)
	for j := 1; j < len(spaces); j++ {
		key := d.siteKey(j, reduce)
		if twin, ok := first[key]; ok {
			for _, axes := range d.Axes {
				axes[j], d.metrics[j] = axes[twin], d.metrics[twin]
			}
			continue
		}
		first[key] = j
		if err := d.newSite(ctx, j, reduce, !options.SmoothLift && p.Dim() > smoothLiftDim); err != nil {
			return nil, err
		}
	}
	return d, nil
}

func (d *Discretisation) weight(site int) Weight {
	if d.weights == nil {
		return nil
	}
	return d.weights[site]
}

// siteKey is the same for sites that can share their axes.
func (d *Discretisation) siteKey(j int, reduce bool) string {
	key := d.Spaces[j].Key()
	for _, unknown := range d.Problem.Unknowns {
		key += ConditionsKey(unknown.Conditions[j])
	}
	if weight := d.weight(j); weight != nil {
		key += weight.Key()
	}
	if reduce {
		for _, e := range siteEdges(d.Problem, j) {
			key += edgeKey(e)
			if len(e.Orders) > 0 {
				key += fmt.Sprint(e.From, e.To, e.Weight)
			}
		}
	}
	return key
}

// ConditionsKey is the same for lists of conditions that differ only in their data.
func ConditionsKey(conditions []problem.Essential) string {
	key := "|"
	for _, c := range conditions {
		key += fmt.Sprint(c.Upper, c.Derivatives)
	}
	return key
}

// newSite makes the metric of a site and the axis of each unknown there.
func (d *Discretisation) newSite(ctx context.Context, j int, reduce, thin bool) error {
	err := d.Work.Poll(ctx)
	if weight := d.weight(j); weight != nil && err == nil {
		d.metrics[j], err = newMetric(d.Work, d.Spaces[j], weight)
	}
	if err != nil {
		return err
	}
	known, size := map[string]*Axis{}, 0
	for u, unknown := range d.Problem.Unknowns {
		key := ConditionsKey(unknown.Conditions[j])
		if known[key] == nil {
			a := NewAxis(d.Spaces[j], unknown.Conditions[j])
			if thin {
				a.thin(d.Work)
			}
			if reduce {
				if err := d.reduce(ctx, a, j); err != nil {
					return err
				}
			}
			if d.metrics[j] != nil {
				a.weigh(d.Work, d.metrics[j].r)
			}
			known[key], size = a, max(size, a.Size())
		}
		d.Axes[u][j] = known[key]
	}
	for _, a := range known {
		a.pad(size)
	}
	return nil
}

// On returns the spaces of all sites, with the given one for time.
func (d *Discretisation) On(time basis.Space) []basis.Space {
	return append([]basis.Space{time}, d.Spaces[1:]...)
}

// DataError returns the largest relative error so far in a formula that is not separable.
func (d *Discretisation) DataError() float64 { return d.dataError }

// Extended returns the coefficients of one unknown's coordinates in x. It leaves site 0 as it is.
func (d *Discretisation) Extended(unknown int, x *tt.Train) *tt.Train {
	return eachCore(d.Work, d.Axes[unknown], x, (*Axis).trial, false).Times(linalg.NewScaled(d.Scales[unknown], 0))
}

// Tested returns the inner products in x with one equation's test functions, over its scale.
// For a function in the span of the trial functions, that undoes Extended.
func (d *Discretisation) Tested(equation int, u *tt.Train) *tt.Train {
	return eachCore(d.Work, d.Axes[equation], u, (*Axis).test, true).Times(linalg.NewScaled(1/d.Scales[equation], 0))
}
