"""Rows, label trees and splits."""
