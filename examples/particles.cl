// Moves particles by one step of time.

typedef struct {
    float3 position, velocity;
    float mass;
} Particle;

typedef struct {
    float time;
    float3 gravity;
} Step;

kernel void move(global Particle *particles, Step step) {
    global Particle *particle = &particles[get_global_id(0)];
    particle->velocity += step.time * step.gravity;
    particle->position += step.time * particle->velocity;
}
