package adam

import (
	"math"

	"tsmpi/simd"
	"tsmpi/simd/linalg"
	"tsmpi/solver/adam/objective"
)

// optimizer is Adam on the components of one stage. The factors in space keep
// norm 1, and the factor in time carries a component's size.
type optimizer struct {
	frames []*frame
	// amplitude is the size, in the trainer's unit, of a parameter of 1 in time.
	amplitude float64
	// scale is the size to expect of the loss and of its gradient.
	scale                    float64
	parameters, mean, square objective.Components
	// storage holds those three.
	storage [3][]float64
	// factors are the parameters as coefficients. Plain frames in space share their storage.
	factors          objective.Components
	gradient, radial []float64
}

func newOptimizer(frames []*frame, modes []int, rank int) *optimizer {
	o := &optimizer{frames: frames, radial: make([]float64, rank)}
	sizes := make([]int, len(frames))
	for j, f := range frames {
		sizes[j] = f.size
	}
	for i, c := range []*objective.Components{&o.parameters, &o.mean, &o.square} {
		*c, o.storage[i] = objective.NewComponents(sizes, rank, 0)
	}
	for j, f := range frames {
		m := o.parameters[j]
		if j == 0 || !f.plain() {
			m = linalg.New(modes[j], rank)
		}
		if o.factors = append(o.factors, m); len(m.Data) > len(o.gradient) {
			o.gradient = make([]float64, len(m.Data))
		}
	}
	return o
}

// publish sets site j's factors from its parameters.
func (o *optimizer) publish(j int) {
	f, x, gain := o.frames[j], o.parameters[j], 1.0
	if j == 0 {
		gain = o.amplitude
	}
	switch {
	case !f.plain():
		simd.Gemm(false, false, f.columns.Rows, x.Cols, f.size, gain, f.columns.Data, f.size, x.Data, x.Cols, 0, o.factors[j].Data, x.Cols)
	case j == 0:
		copy(o.factors[j].Data, x.Data)
		simd.Scale(gain, o.factors[j].Data)
	}
}

// update takes a step, given the gradient by the factors, which it overwrites.
// The steps are counted from 1 in each stage.
func (o *optimizer) update(gradient objective.Components, step int, rate float64) {
	beta1, beta2 := tune("b1", 0.99), tune("b2", 0.99)
	unbias := math.Sqrt(1 - math.Pow(beta2, float64(step)))
	s := simd.AdamStep{Beta1: beta1, Beta2: beta2, Epsilon: tune("eps", 1e-12) * o.scale * unbias}
	s.Rate = rate * unbias / (1 - math.Pow(beta1, float64(step)))
	// Scaling any one factor scales the component, so the gradient's part along
	// the factor is the same on every site.
	rank := len(o.radial)
	clear(o.radial)
	for i, g := range gradient[0].Data {
		o.radial[i%rank] -= g * o.factors[0].Data[i]
	}
	simd.Scale(o.amplitude, gradient[0].Data)
	for j, f := range o.frames {
		x, g := o.parameters[j].Data, gradient[j].Data
		if !f.plain() {
			simd.Gemm(true, false, f.size, rank, f.columns.Rows, 1, f.columns.Data, f.size, g, rank, 0, o.gradient, rank)
			g = o.gradient
		}
		if j == 0 {
			simd.Adam(x, o.mean[j].Data, o.square[j].Data, g, s)
			// The moves of all the axes add up in a component, like a random walk.
			s.Rate *= tune("space", 1) / math.Sqrt(float64(len(o.frames)-1))
		} else {
			simd.AxpyColumns(f.size, o.radial, x, rank, g, rank)
			simd.Adam(x, o.mean[j].Data, o.square[j].Data, g, s)
			simd.NormalizeColumns(f.size, rank, x)
		}
		o.publish(j)
	}
}

// flops returns the operations of update.
func (o *optimizer) flops() float64 {
	perComponent := 4 * o.factors[0].Rows
	for j, f := range o.frames {
		perComponent += simd.AdamFlops*f.size + 4*len(f.columns.Data)
		if j > 0 {
			perComponent += 5*f.size + 2
		}
	}
	return float64(perComponent * len(o.radial))
}

// schedule returns the share of a stage's rate that applies after the given
// share of its steps.
func schedule(progress float64) float64 {
	hold := tune("hold", 0.3)
	x := max(0, progress-hold) / (1 - hold)
	return min(1, (progress+1e-9)/tune("warm", 0.03)) * math.Pow(tune("final", 1e-5), math.Pow(x, tune("shape", 2)))
}
