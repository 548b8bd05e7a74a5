title: Stance
brief: >-
  Make the strongest honest case for it, and go for the real weaknesses of the others. A judge
  who cannot be charmed decides on evidence, so concede what is true and hold what you can support.
