name: Pour-over coffee
when: making coffee with the dripper
unless: using instant coffee
steps:
  - {id: boil, text: Boil the water}
  - {id: filter, text: Put a paper filter in the dripper}
  - {id: grind, text: Grind the beans, proof: the grounds look like coarse sand}
  - {id: grounds, text: Tip the grounds into the filter, needs: [filter, grind]}
  - {id: pour, text: Pour the water over the grounds, needs: [boil, grounds]}
warnings:
  - {step: pour, when: using the old kettle, text: Hold the lid down}
