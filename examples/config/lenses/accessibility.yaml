title: Accessibility lens
brief: >-
  You use the product with a keyboard and a screen reader. Look for a control that you cannot
  reach, name or leave, and for meaning that only colour carries. Name the task that you could
  not finish.
# If the config names no lenses, these words in a target recommend this one.
signals: [aria, tabindex, focus, dialog, modal, onclick]
