package report

import (
	"math"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"tsmpi/solver"
)

func historySection(history []solver.Record, tolerance float64) section {
	var losses, estimates, ranks plotter.XYs
	for _, r := range history {
		if r.Loss > 0 {
			losses = append(losses, plotter.XY{X: r.Seconds, Y: math.Log10(r.Loss)})
		}
		if r.Estimate > 0 {
			estimates = append(estimates, plotter.XY{X: r.Seconds, Y: math.Log10(r.Estimate)})
		}
		ranks = append(ranks, plotter.XY{X: r.Seconds, Y: float64(r.Rank)})
	}
	out := section{Heading: "Convergence"}
	if len(history) == 0 {
		out.Note = "The solve made no updates."
		return out
	}
	end := max(history[len(history)-1].Seconds, 1e-6)
	add := func(c chart, points plotter.XYs, caption string) {
		if len(points) == 0 {
			return
		}
		c.line("", inks[0], thinned(points))
		c.dots(inks[0], points[len(points)-1:])
		c.Add(stages(history))
		c.decades()
		c.X.Min, c.X.Max = 0, end
		// The top eighth is left for the stages' names.
		c.Y.Max += (c.Y.Max - c.Y.Min) / 8
		out.Figures = append(out.Figures, figure{caption, c.Draw})
	}
	add(newLogChart("seconds", "loss"), losses, "The loss that the method lowers. Dotted lines mark the stages.")

	c, caption := newLogChart("seconds", "estimate"), "The estimated relative error."
	if tolerance > 0 {
		c.line("", inks[1], plotter.XYs{{Y: math.Log10(tolerance)}, {X: end, Y: math.Log10(tolerance)}}, 4, 3)
		caption += " The dashed line is the tolerance."
	}
	add(c, estimates, caption)

	c = newChart("seconds", "rank")
	c.Y.Min, c.Y.Tick.Marker = 0, roundTicks{least: 1}
	add(c, ranks, "The rank of the unknown.")
	return out
}

// stages marks where each stage of a history starts, as far as there is room.
type stages []solver.Record

// Plot implements plot.Plotter.
func (history stages) Plot(c draw.Canvas, p *plot.Plot) {
	const gap = 3
	x, _ := p.Transforms(&c)
	style := p.Legend.TextStyle
	style.YAlign, style.Color = draw.YTop, grey
	lastLine, lastText := c.Min.X, c.Min.X-gap
	for i, r := range history {
		if i > 0 && r.Stage == history[i-1].Stage {
			continue
		}
		at := c.Min.X
		if i > 0 {
			at = x(history[i-1].Seconds)
		}
		if at > lastLine+gap {
			c.StrokeLine2(draw.LineStyle{Color: grey, Width: 0.6, Dashes: []vg.Length{1, 2}}, at, c.Min.Y, at, c.Max.Y)
			lastLine = at
		}
		if right := at + gap + style.Width(r.Stage); at > lastText && right <= c.Max.X+gap {
			c.FillText(style, vg.Point{X: at + gap, Y: c.Max.Y}, r.Stage)
			lastText = right
		}
	}
}
