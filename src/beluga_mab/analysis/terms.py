"""What the words on a page mean, for a reader who has no manual."""

TERMS = {
    "Field": "The quantity that is searched, such as temperature. It has a value at every place.",
    "Arm": "One of the places at which the field can be sampled. Arms are numbered from 0.",
    "Step": "One sample. Steps are counted over all vehicles together.",
    "Policy": "The rule that chooses where to sample next.",
    "Belief": "The search's own map of the field: an estimate for each arm, and its uncertainty.",
    "Answer": "The arm that the search believes to be the best.",
    "Shortfall": "How much worse an arm truly is than the best one. Zero is perfect.",
    "Regret": "The sum of the shortfalls of all the samples. Less is better. It is known only "
    "where the true field is, as in a simulation.",
    "Length scale, λ": "The distance over which the search takes the field's values to be alike.",
    "True length scale, λ*": "The distance over which a random field's values really are alike.",
    "SD": "Standard deviation. Two times in three, the truth is within one SD of an estimate.",
    "RMS": "Root mean square: the typical size of an error.",
    "Waypoint": "The place to which a vehicle has been sent.",
    "Dwell": "The time for which a vehicle holds still at an arm to take a sample.",
    "Pose": "A vehicle's position and heading.",
    "Sighting": "One camera's view of one vehicle in one frame. Poses are estimated from these.",
    "Seed": "The number that fixes a run's random choices, and any random field.",
    "Trial": "One simulated search. A study repeats it with other random fields and noise.",
}
