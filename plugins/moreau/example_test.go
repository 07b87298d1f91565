package moreau_test

import (
	"fmt"
	"log"
	"math"

	"github.com/optzoo/optzoo/plugins/moreau"
)

const (
	horizon           = 100
	dt                = 2.0 / horizon
	gravity, friction = 10, 0.01
)

// swing is one Euler step of a pendulum at angle θ and speed ω, under a torque u:
//
//	θ̈ = −gravity·sin θ − friction·ω + u
func swing(u, x []float64) ([]float64, func([]float64) (du, dx []float64)) {
	theta, omega := x[0], x[1]
	next := []float64{theta + dt*omega, omega + dt*(u[0]-gravity*math.Sin(theta)-friction*omega)}
	return next, func(lambda []float64) (du, dx []float64) {
		return []float64{dt * lambda[1]}, []float64{
			lambda[0] - dt*gravity*math.Cos(theta)*lambda[1],
			dt*lambda[0] + (1-dt*friction)*lambda[1],
		}
	}
}

// upright is 0 for a pendulum that stands still at the top.
func upright(x []float64) (float64, []float64) {
	miss, omega := x[0]-math.Pi, x[1]
	return miss*miss + 0.1*omega*omega, []float64{2 * miss, 0.2 * omega}
}

// Moreau steps find torques that swing a pendulum from rest to near the top, at 180°.
func ExampleGradient() {
	pendulum := moreau.Chain{Start: []float64{0, 0}, Cost: upright}
	var torques [][]float64
	for range horizon {
		pendulum.Stages = append(pendulum.Stages, swing)
		torques = append(torques, []float64{0})
	}

	for range 250 {
		_, gradient, err := moreau.Gradient(pendulum, torques, 0.5, moreau.Options{Inner: moreau.BB})
		if err != nil {
			log.Fatal(err)
		}
		for t, u := range torques {
			u[0] -= gradient[t][0]
		}
	}

	x := pendulum.Start
	for _, u := range torques {
		x, _ = swing(u, x)
	}
	fmt.Printf("the pendulum ends at %.0f°, at a speed of %.2f\n", x[0]*180/math.Pi, math.Abs(x[1]))
	// Output: the pendulum ends at 173°, at a speed of 0.25
}
