(* Conversion unfolds these last, which keeps it from comparing their large definitions. *)
Strategy opaque [ln exp sqrt Rabs pow IZR].

(* A list with an explicit type. An implicit argument costs time for each enclosing let. *)
Local Notation "[ A | x ; .. ; y ]" := (@cons A x .. (@cons A y (@nil A)) ..) (A at level 0).
