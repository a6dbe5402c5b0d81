// Package acceptance holds only tests: the promises of the method auto, checked
// from the text of a job to the true error of its solution.
package acceptance
