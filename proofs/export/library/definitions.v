(* The definitions that statements use. They are trusted; the other files are not. *)

Definition integer (x : R) : Prop := exists k : Z, x = IZR k.

Definition floor (x : R) : R := IZR (Int_part x).

Definition logistic (x : R) : R := 1 / (1 + exp (- x)).

Definition logit (p : R) : R := ln (p / (1 - p)).

Definition if_then_else (P : Prop) (a b : R) : R :=
  if ClassicalDedekindReals.sig_not_dec P then a else b.

(* x^0 is 1, and otherwise 0^y is 0. *)
Definition power (x y : R) : R :=
  if_then_else (0 < x) (exp (y * ln x)) (if_then_else (integer y) (powerRZ x (Int_part y)) 0).

(* For each integer i from a to b. *)
Definition forall_in (a b : R) (P : R -> Prop) : Prop :=
  forall i, integer i -> a <= i -> i <= b -> P i.

Fixpoint fold_range (op : R -> R -> R) (unit : R) (f : R -> R) (a : R) (n : nat) : R :=
  match n with O => unit | S k => op (fold_range op unit f a k) (f (a + INR k)) end.

(* The number of integers from a to b. It is 0 for a reversed range. *)
Definition range_length (a b : R) : nat := Z.to_nat (Int_part (b + 1 - a)).

Definition Sum (a b : R) (f : R -> R) : R := fold_range Rplus 0 f a (range_length a b).

Definition Product (a b : R) (f : R -> R) : R := fold_range Rmult 1 f a (range_length a b).

Fixpoint iterate (step : R -> R -> R) (first a : R) (n : nat) : R :=
  match n with O => first | S k => step (a + INR k) (iterate step first a k) end.

(* V[n], where V[a] = first and V[t + 1] = step t V[t]. *)
Definition recurrence (n a : R) (step : R -> R -> R) (first : R) : R :=
  iterate step first a (range_length a (n - 1)).

Fixpoint iterate2 (step : R -> R -> R -> R) (first second a : R) (n : nat) : R * R :=
  match n with
  | O => (first, second)
  | S k => let (u, v) := iterate2 step first second a k in (v, step (a + INR k) u v)
  end.

(* V[n], where V[a] = first, V[a + 1] = second and V[t + 2] = step t V[t] V[t + 1]. *)
Definition recurrence2 (n a : R) (step : R -> R -> R -> R) (first second : R) : R :=
  fst (iterate2 step first second a (range_length a (n - 1))).

Definition everywhere (P : R -> Prop) : Prop := forall i, P i.

Inductive approach :=
  | to_infinity | to_minus_infinity | integers_to_infinity | integers_to_minus_infinity | to_point (a : R).

Definition eventually_at (F : approach) (P : R -> Prop) : Prop :=
  match F with
  | to_infinity => exists M, forall x, M < x -> P x
  | to_minus_infinity => exists M, forall x, x < M -> P x
  | integers_to_infinity => exists M, forall x, M < x -> integer x -> P x
  | integers_to_minus_infinity => exists M, forall x, x < M -> integer x -> P x
  | to_point a => exists d, 0 < d /\ forall x, x <> a -> Rabs (x - a) < d -> P x
  end.

Definition tends (F : approach) (f : R -> R) (l : Rbar) : Prop :=
  filterlim f (eventually_at F) (Rbar_locally l).

Definition converges (F : approach) (f : R -> R) : Prop := exists l : R, tends F f (Finite l).

Definition limit (F : approach) (f : R -> R) : R := iota (fun l : R => tends F f (Finite l)).
