title: Larkspur engineering wiki
description: >-
  A demo of datasette-temporal. Larkspur, its people and its outage are fictional sample data.
databases:
  demo:
    description: Nine months of a fictional team's wiki, with every version kept.
