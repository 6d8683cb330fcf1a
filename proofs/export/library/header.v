(* Written by oddsproof. Definitions and lemmas come first, then a theorem for each step. *)
Set Warnings "-all".
Require Import Reals Lra Lia Bool List Classical FunctionalExtensionality Ring_polynom InitialRing.
Require Ranalysis5.
From Coquelicot Require Lim_seq.
From Coquelicot Require Import Rbar Hierarchy Continuity Derive AutoDerive.
Local Open Scope R_scope.
