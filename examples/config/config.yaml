# Copy this folder to .loyal-critic at the top of a repository. See docs/configuration.md.
lenses: [security, accessibility] # with the contrarian, in every review
seats: [on-call] # added to every council
rubric: public-api
fail_on: revise
